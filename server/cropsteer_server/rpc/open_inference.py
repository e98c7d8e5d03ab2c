"""The Open Inference Protocol, for Triton and KServe clients. A model is a policy."""

from collections.abc import Callable
from importlib import metadata
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cropsteer.policy.runtime import INPUT_WIDTHS
from cropsteer.v1.packing import PHYSICAL, SCALED
from cropsteer.variables import ACTIONS, DOSES, OBSERVATIONS, Float64
from cropsteer_server.advice.adviser import Adviser
from cropsteer_server.advice.catalogue import Catalogue
from cropsteer_server.advice.fields import Advice, Fields, check_count
from cropsteer_server.advice.refusals import Invalid, Refusal
from cropsteer_server.advice.routes import Route
from cropsteer_server.advice.version import Version
from cropsteer_server.inference import open_inference_pb2 as api
from cropsteer_server.rpc.dispatch import Context, Method
from cropsteer_server.rpc.messages import unpack
from cropsteer_server.rpc.pooling import Pool

_SERVICE = "inference.GRPCInferenceService"
_LARGEST_NOISE = 100
# datatype: (its raw form, its field in typed contents)
_DATATYPES: dict[str, tuple[np.dtype[Any], str]] = {
    "FP32": (SCALED, "fp32_contents"),
    "FP64": (PHYSICAL, "fp64_contents"),
    "BOOL": (np.dtype(np.bool_), "bool_contents"),
}


class _Output(NamedTuple):
    datatype: str
    width: int
    offered: Callable[[Version], bool]
    values: Callable[[Version, Advice], Any]


_OUTPUTS = {
    "action": _Output("FP32", len(ACTIONS), lambda _: True, lambda _, advice: advice.scaled),
    "physical_action": _Output(
        "FP64", len(ACTIONS), lambda it: it.limits.binding, lambda _, advice: advice.physical
    ),
    "controlled": _Output(
        "BOOL",
        len(ACTIONS),
        lambda it: bool(it.uncontrolled),
        lambda it, advice: np.broadcast_to(it.limits.controlled, advice.scaled.shape),
    ),
    "budget_left": _Output(
        "FP64", len(DOSES), lambda it: it.has_caps, lambda _, advice: advice.budget_left
    ),
}


class OpenInference:
    def __init__(self, catalogue: Catalogue, adviser: Adviser, ready: Callable[[], bool]) -> None:
        self._catalogue, self._pool, self._ready = catalogue, Pool(adviser), ready
        self.methods = [
            Method(_SERVICE, "ServerLive", api.ServerLiveRequest, self.live, "health", False),
            Method(_SERVICE, "ServerReady", api.ServerReadyRequest, self.ready, "health", False),
            Method(_SERVICE, "ServerMetadata", api.ServerMetadataRequest, self.server_metadata),
            Method(_SERVICE, "ModelReady", api.ModelReadyRequest, self.model_ready),
            Method(_SERVICE, "ModelMetadata", api.ModelMetadataRequest, self.model_metadata),
            Method(_SERVICE, "ModelInfer", api.ModelInferRequest, self.infer),
        ]

    async def live(self, *_: object) -> api.ServerLiveResponse:
        return api.ServerLiveResponse(live=True)

    async def ready(self, *_: object) -> api.ServerReadyResponse:
        return api.ServerReadyResponse(ready=self._ready())

    async def server_metadata(self, *_: object) -> api.ServerMetadataResponse:
        return api.ServerMetadataResponse(name="cropsteer", version=metadata.version("cropsteer"))

    async def model_ready(
        self, request: api.ModelReadyRequest, context: Context
    ) -> api.ModelReadyResponse:
        try:
            await self._route(request.name, request.version, context)
        except Refusal:
            return api.ModelReadyResponse(ready=False)
        return api.ModelReadyResponse(ready=True)

    async def model_metadata(
        self, request: api.ModelMetadataRequest, context: Context
    ) -> api.ModelMetadataResponse:
        version = (await self._route(request.name, request.version, context)).main
        policy = self._catalogue.policies.get(version.name)
        reply = api.ModelMetadataResponse(
            name=request.name or version.name,
            versions=map(str, policy.versions if policy else ()),
            platform="onnx_onnxv1",
        )
        for name, width in INPUT_WIDTHS.items():
            if name != "applied" or version.needs_totals:
                reply.inputs.add(name=name, datatype="FP32", shape=(-1, width))
        for name in _offered(version):
            output = _OUTPUTS[name]
            reply.outputs.add(name=name, datatype=output.datatype, shape=(-1, output.width))
        return reply

    async def infer(
        self, request: api.ModelInferRequest, context: Context
    ) -> api.ModelInferResponse:
        route = await self._route(request.model_name, request.model_version, context)
        parameters = request.parameters
        field_id = _text(parameters["field_id"]) if "field_id" in parameters else ""
        version = route.version_for(field_id)
        offered = _offered(version)
        wanted = (
            dict.fromkeys(output.name for output in request.outputs) if request.outputs else offered
        )
        if any(name not in offered for name in wanted):
            raise Invalid(f"the outputs of {version.label} are {', '.join(offered)}")
        advice = await self._pool.advise(version, _read_inputs(request, field_id), context)
        reply = api.ModelInferResponse(
            model_name=request.model_name or version.name,
            model_version=str(version.number) if version.number else "",
            id=request.id,
        )
        raw = bool(request.raw_input_contents)
        for name in wanted:
            _write_output(reply, name, _OUTPUTS[name].values(version, advice), raw)
        if advice.clipped is not None:
            names = compress(OBSERVATIONS.names, advice.clipped.sum(axis=0).tolist())
            reply.parameters["clipped"].string_param = ",".join(names)
        return reply

    async def _route(self, name: str, version: str, context: Context) -> Route:
        return await context.route(f"{name}@{version}" if version else name)


def _offered(version: Version) -> list[str]:
    return [name for name, output in _OUTPUTS.items() if output.offered(version)]


def _text(parameter: api.InferParameter) -> str:
    kind = parameter.WhichOneof("parameter_choice")
    return str(getattr(parameter, kind)) if kind else ""


def _read_inputs(request: api.ModelInferRequest, field_id: str) -> Fields:
    inputs, raw = request.inputs, request.raw_input_contents
    if raw and len(raw) != len(inputs):
        raise Invalid(f"there are {len(inputs)} inputs, but {len(raw)} raw contents")
    tensors: dict[str, Float64] = {}
    for index in range(len(inputs)):
        tensor = inputs[index]
        if (name := tensor.name) not in INPUT_WIDTHS or name in tensors:
            raise Invalid(f"the inputs are {', '.join(INPUT_WIDTHS)}, each given at most once")
        tensors[name] = _read_tensor(tensor, name, raw[index] if raw else None)
    if (observations := tensors.get("observation")) is None:
        raise Invalid("the input `observation` is missing")
    if len(tensors) > 1 and len({len(tensor) for tensor in tensors.values()}) > 1:
        raise Invalid("the inputs differ in their number of rows")
    fields = Fields(observations, True, tensors.get("applied"))
    if (noise := tensors.get("noise")) is not None:
        if not (np.abs(noise) <= _LARGEST_NOISE).all():
            raise Invalid(f"`noise` should be standard normal: finite, and within {_LARGEST_NOISE}")
        fields.noise = noise.astype(np.float32)
    if field_id:
        fields.ids = [field_id] * len(observations)
    return fields


def _read_tensor(
    tensor: api.ModelInferRequest.InferInputTensor, name: str, raw: bytes | None
) -> Float64:
    width, shape, datatype = INPUT_WIDTHS[name], tensor.shape[:], tensor.datatype
    if datatype not in ("FP32", "FP64"):
        raise Invalid(f"`{name}` should be FP32 or FP64")
    if len(shape) != 2 or shape[1] != width:
        raise Invalid(f"`{name}` should have the shape [N, {width}], but has {shape[:8]}")
    check_count(shape[0])
    kind, field = _DATATYPES[datatype]
    if raw is None:
        values = np.array(getattr(tensor.contents, field), np.float64)
    else:
        values = unpack(raw, kind, width, name)
    if values.size != shape[0] * width:
        raise Invalid(f"`{name}` has the shape {shape}, but {values.size} {datatype} values")
    return values.reshape(-1, width)


def _write_output(
    reply: api.ModelInferResponse, name: str, values: NDArray[Any], raw: bool
) -> None:
    datatype = _OUTPUTS[name].datatype
    kind, field = _DATATYPES[datatype]
    tensor = reply.outputs.add(name=name, datatype=datatype, shape=values.shape)
    if raw:
        reply.raw_output_contents.append(np.asarray(values, kind).tobytes())
    else:
        getattr(tensor.contents, field).extend(values.ravel().tolist())

"""From a torch module to one self-contained ONNX file."""

import logging
import warnings
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from torch import nn

from cropsteer.errors import UserError
from cropsteer.policy.runtime import INPUT_WIDTHS, OUTPUT, Policy
from cropsteer.variables import Float32, Float64

_TOLERANCE = 1e-4
_CHECKED_ROWS = 4000
# Rounding may tip a row that lies on the very threshold for a pass.
_ROWS_ON_A_THRESHOLD = 2
_LIBRARIES = ("cropsteer", "numba", "numpy", "onnx", "onnxruntime", "pcse", "torch")


def library_versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}


def to_onnx(module: nn.Module, input_widths: Mapping[str, int]) -> bytes:
    # An example of one row would freeze the batch size.
    example = tuple(torch.zeros(3, width) for width in input_widths.values())
    rows = torch.export.Dim("N")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            example,
            input_names=list(input_widths),
            output_names=[OUTPUT],
            dynamic_shapes=[{0: rows}] * len(example),
            opset_version=18,
            external_data=False,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph: Any = model.graph
    # The exporter notes its stack traces here, with this machine's paths in them.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    del graph.value_info[:]
    return bytes(model.SerializeToString())


def export_policy(module: nn.Module, takes_totals: bool = False) -> bytes:
    """The graph of a module with cropsteer's interface, checked against the module itself."""
    widths = {name: n for name, n in INPUT_WIDTHS.items() if takes_totals or name != "applied"}
    graph = to_onnx(module, widths)
    inputs = sample_inputs(_CHECKED_ROWS)
    with torch.no_grad():
        expected = module(*(torch.from_numpy(part).float() for part in inputs[: len(widths)]))
    errors = np.abs(Policy(graph).act(*inputs) - expected.numpy()).max(axis=1)
    if np.count_nonzero(~(errors <= _TOLERANCE)) > _ROWS_ON_A_THRESHOLD:
        raise UserError(f"the exported graph differs from its actor by up to {errors.max():.2g}")
    return graph


def sample_inputs(rows: int) -> tuple[Float32, Float32, Float64]:
    """Observations, noise and applied totals from all over their ranges."""
    random = np.random.default_rng(0)
    observations = random.uniform(-1, 1, (rows, INPUT_WIDTHS["observation"])).astype(np.float32)
    noise = random.standard_normal((rows, INPUT_WIDTHS["noise"]), np.float32)
    return observations, noise, random.uniform(0, (30, 200, 50, 300), (rows, 4))

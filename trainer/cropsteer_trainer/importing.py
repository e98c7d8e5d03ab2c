"""Actors made elsewhere: an ONNX graph, or a SAC checkpoint of the published PCSE-v0 study."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from google.protobuf.message import DecodeError, Message
from torch import Tensor, nn

from cropsteer.errors import UserError
from cropsteer.policy.runtime import Policy
from cropsteer.variables import ACTIONS, OBSERVATIONS
from cropsteer_trainer.export import export_policy, sample_inputs

MAX_FILE_BYTES = 50_000_000
# torch saves a zip archive, or a pickle in its older format.
_TORCH_SIGNATURES = (b"PK", b"\x80\x02")
_STUDY_KEYS = {f"{n}.{part}" for n in ("fc1", "fc2", "mu", "sigma") for part in ("weight", "bias")}


def read_actor(path: Path) -> bytes:
    """The graph of the actor in `path`, once it has been seen to fit and to work."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path} is over {MAX_FILE_BYTES:,} bytes: too large for an actor")
    graph = path.read_bytes()
    try:
        if graph.startswith(_TORCH_SIGNATURES):
            graph = export_policy(_read_study_actor(path))
        _require_self_contained(graph)
        _require_sound_actions(Policy(graph))
    except UserError as error:
        raise UserError(f"{path} does not fit: {error}") from None
    return graph


class StudyActor(nn.Module):
    def __init__(self, first: int, second: int) -> None:
        super().__init__()
        self.fc1, self.fc2 = nn.Linear(len(OBSERVATIONS), first), nn.Linear(first, second)
        self.mu, self.sigma = nn.Linear(second, len(ACTIONS)), nn.Linear(second, len(ACTIONS))

    def forward(self, observation: Tensor, noise: Tensor) -> Tensor:
        hidden = self.fc2(self.fc1(observation).relu()).relu()
        return torch.tanh(self.mu(hidden) + self.sigma(hidden).clamp(1e-6, 1.0) * noise)


def _read_study_actor(path: Path) -> StudyActor:
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except Exception:  # A damaged pickle can raise anything.
        raise UserError("it is damaged, or holds more than weights: save a state_dict") from None
    found = list(state) if isinstance(state, dict) else type(state).__name__
    if set(found) != _STUDY_KEYS or not all(torch.is_tensor(part) for part in state.values()):
        raise UserError(f"the study's actor holds {sorted(_STUDY_KEYS)}, but this holds {found}")
    actor = StudyActor(state["fc1.bias"].numel(), state["fc2.bias"].numel())
    for name, weights in actor.state_dict().items():
        if state[name].shape != weights.shape:
            raise UserError(f"{name} should be {[*weights.shape]}, not {[*state[name].shape]}")
        if not state[name].isfinite().all():
            raise UserError(f"{name} holds numbers that are not finite")
    actor.load_state_dict(state)
    return actor


def _require_self_contained(graph: bytes) -> None:
    try:
        model = onnx.load_model_from_string(graph)
    except DecodeError:
        raise UserError("it is neither an ONNX graph nor a torch checkpoint") from None
    for part in _parts(model):
        if isinstance(part, onnx.TensorProto) and part.data_location == onnx.TensorProto.EXTERNAL:
            raise UserError("its weights lie in another file: export with external_data=False")


def _parts(message: Any) -> Iterator[Any]:
    """Tensors can also lie in subgraphs, functions and attributes."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for child in [value] if isinstance(value, Message) else value:
                yield from _parts(child)


def _require_sound_actions(policy: Policy) -> None:
    observations, noise, applied = sample_inputs(64)
    try:
        together = policy.act(observations, noise, applied)
        alone = policy.act(observations[:1], noise[:1], applied[:1])
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise UserError(f"the graph fails on a batch: {error}") from None
    if together.shape != noise.shape:
        raise UserError(f"64 observations give actions of shape {together.shape}")
    if not (np.abs(together) <= 1 + 1e-5).all():
        worst = np.abs(together).max()
        raise UserError(f"its actions should be scaled to [-1, 1], but one has size {worst:.3g}")
    if not np.allclose(alone, together[:1], atol=1e-3):
        raise UserError("a row's action changes from call to call, or with the other rows")

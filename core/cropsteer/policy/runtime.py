"""Runs a policy's ONNX graph."""

import numpy as np
import onnxruntime

from cropsteer.errors import UserError
from cropsteer.variables import ACTIONS, DOSES, OBSERVATIONS, Float32, Float64

# `applied` is the season's doses so far, in cm and kg/ha. A graph may leave it out.
INPUT_WIDTHS = {"observation": len(OBSERVATIONS), "noise": len(ACTIONS), "applied": len(DOSES)}
OUTPUT = "action"


class Policy:
    """A graph that fits cropsteer's interface. Each call runs on the caller's thread."""

    def __init__(self, graph: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # The default pool is sized by the host's cores, not the container's, and it spins.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(
                graph, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise UserError(f"not a graph that ONNX Runtime can run: {error}") from None
        inputs = {node.name: node for node in self._session.get_inputs()}
        outputs = {node.name: node for node in self._session.get_outputs()}
        self.takes_totals = "applied" in inputs
        if inputs.keys() - {"applied"} != {"observation", "noise"}:
            raise UserError(f"the graph needs inputs observation and noise, but has {list(inputs)}")
        if OUTPUT not in outputs:
            raise UserError(f"the graph needs the output {OUTPUT}, but has {list(outputs)}")
        for name, node in inputs.items():
            _check_tensor(node, INPUT_WIDTHS[name])
        _check_tensor(outputs[OUTPUT], len(ACTIONS))

    def act(
        self, observations: Float32, noise: Float32 | None = None, applied: Float64 | None = None
    ) -> Float32:
        """Scaled actions [N, 13] for scaled observations [N, 11]; deterministic without noise."""
        if noise is None:
            noise = np.zeros((len(observations), len(ACTIONS)), np.float32)
        feed = {"observation": observations, "noise": noise}
        if self.takes_totals:
            if applied is None:
                raise UserError("this policy needs the season's applied totals")
            feed["applied"] = applied.astype(np.float32)
        actions: Float32 = self._session.run([OUTPUT], feed)[0]
        return actions


def _check_tensor(node: onnxruntime.NodeArg, width: int) -> None:
    shape = node.shape
    fits = len(shape) == 2 and not isinstance(shape[0], int) and shape[1] == width
    if node.type != "tensor(float)" or not fits:
        raise UserError(
            f"the graph's {node.name} should be tensor(float) [N, {width}] for any N, "
            f"but is {node.type} {shape}"
        )

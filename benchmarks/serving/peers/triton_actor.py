"""The actor on Triton's Python backend, which is the one backend that its PyPI build holds."""

from pathlib import Path

import numpy as np
import onnxruntime
import triton_python_backend_utils as triton


class TritonPythonModel:
    def initialize(self, arguments):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        graph = Path(arguments["model_repository"]) / "actor.onnx"
        self.session = onnxruntime.InferenceSession(graph, options)

    def execute(self, requests):
        parts = [triton.get_input_tensor_by_name(it, "observation").as_numpy() for it in requests]
        observation = parts[0] if len(parts) == 1 else np.concatenate(parts)
        noise = np.zeros((len(observation), 13), np.float32)
        (action,) = self.session.run(None, {"observation": observation, "noise": noise})
        replies, start = [], 0
        for part in parts:
            output = triton.Tensor("action", action[start : start + len(part)])
            replies.append(triton.InferenceResponse([output]))
            start += len(part)
        return replies

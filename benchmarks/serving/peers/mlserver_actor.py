"""The actor as an MLServer runtime. It runs in MLServer's own environment."""

import numpy as np
import onnxruntime
from mlserver import MLModel
from mlserver.codecs import NumpyCodec
from mlserver.types import InferenceResponse


class Actor(MLModel):
    async def load(self):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(self.settings.parameters.uri, options)
        return True

    async def predict(self, payload):
        observation = NumpyCodec.decode_input(payload.inputs[0])
        noise = np.zeros((len(observation), 13), np.float32)
        (action,) = self.session.run(None, {"observation": observation, "noise": noise})
        output = NumpyCodec.encode_output("action", action)
        return InferenceResponse(model_name=self.name, outputs=[output])

"""An actor of the study's shape: 11 -> 256 -> 256 -> a mean and a spread for 13 actions."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

WIDTH = 256


def actor_graph() -> bytes:
    """Its weights are random, which costs the same as trained ones."""
    random = np.random.default_rng(0)
    constants = {"least": np.float32(1e-6), "most": np.float32(1)}

    def dense(source: str, target: str, inputs: int, outputs: int):
        constants[f"{target}_w"] = random.normal(0, inputs**-0.5, (inputs, outputs))
        constants[f"{target}_b"] = random.normal(0, 0.1, outputs)
        return helper.make_node("Gemm", [source, f"{target}_w", f"{target}_b"], [target])

    def tensor(name: str, width: int):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["N", width])

    nodes = [
        dense("observation", "first", 11, WIDTH),
        helper.make_node("Relu", ["first"], ["hidden"]),
        dense("hidden", "second", WIDTH, WIDTH),
        helper.make_node("Relu", ["second"], ["features"]),
        dense("features", "mean", WIDTH, 13),
        dense("features", "raw_spread", WIDTH, 13),
        helper.make_node("Clip", ["raw_spread", "least", "most"], ["spread"]),
        helper.make_node("Mul", ["spread", "noise"], ["offset"]),
        helper.make_node("Add", ["mean", "offset"], ["draw"]),
        helper.make_node("Tanh", ["draw"], ["action"]),
    ]
    graph = helper.make_graph(
        nodes,
        "actor",
        [tensor("observation", 11), tensor("noise", 13)],
        [tensor("action", 13)],
        [
            numpy_helper.from_array(np.asarray(it, np.float32), name)
            for name, it in constants.items()
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    return model.SerializeToString()

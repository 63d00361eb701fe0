"""Rewrites a graph's weight multiplications to run in 8-bit integers.

ONNX Runtime's own quantiser takes one scale for a whole batch, so a text's result would depend on
the other requests that happened to be scored with it. Here each token has its own scale.
"""

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.helper import make_node, make_opsetid
from onnx.numpy_helper import from_array, to_array

# Seven bits: without VNNI, x86 adds pairs of products in 16 bits, which full weights overflow.
_WEIGHT_LIMIT = 63

_CONSTANTS: dict[str, NDArray[np.generic]] = {
    "int8/step": np.array(1 / 127, np.float32),
    "int8/zero": np.array(128, np.uint8),
    "int8/floor": np.array(1e-12, np.float32),
}


def quantize(model: onnx.ModelProto) -> None:
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer if len(tensor.dims) == 2}
    for node in graph.node:  # the exporter aliases a weight that several layers share
        if node.op_type == "Identity" and node.input[0] in weights:
            weights[node.output[0]] = weights[node.input[0]]

    nodes: list[onnx.NodeProto] = []
    done: set[str] = set()
    varying = {tensor.name for tensor in graph.input}
    for node in graph.node:
        if not varying.isdisjoint(node.input):
            varying.update(node.output)
        # A product of constants, such as DeBERTa's positions, is worked out once, at load.
        if node.op_type != "MatMul" or node.input[0] not in varying or node.input[1] not in weights:
            nodes.append(node)
            continue
        tokens, weight, output = node.input[0], weights[node.input[1]], node.output[0]
        if weight.name not in done:
            graph.initializer.extend(_integer_weight(weight))
        if tokens not in done:
            nodes += _integer_tokens(tokens)
        done |= {weight.name, tokens}
        nodes += _multiply(tokens, weight.name, output)

    graph.ClearField("node")
    graph.node.extend(nodes)
    used = {name for node in nodes for name in node.input}
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in used:
            del graph.initializer[index]
    graph.initializer.extend(from_array(value, name) for name, value in _CONSTANTS.items())
    model.opset_import.append(make_opsetid("com.microsoft", 1))


def _integer_weight(tensor: onnx.TensorProto) -> list[onnx.TensorProto]:
    weight = to_array(tensor)
    scale = np.maximum(np.abs(weight).max(axis=0), 1e-12) / _WEIGHT_LIMIT
    return [
        from_array(np.rint(weight / scale).astype(np.int8), f"{tensor.name}/int8"),
        from_array(scale, f"{tensor.name}/scale"),
    ]


def _integer_tokens(name: str) -> list[onnx.NodeProto]:
    return [
        make_node("Abs", [name], [f"{name}/abs"]),
        make_node("ReduceMax", [f"{name}/abs"], [f"{name}/max"], axes=[-1]),
        make_node("Max", [f"{name}/max", "int8/floor"], [f"{name}/scale"]),
        make_node("Div", [name, f"{name}/scale"], [f"{name}/unit"]),
        make_node("QuantizeLinear", [f"{name}/unit", "int8/step", "int8/zero"], [f"{name}/int8"]),
    ]


def _multiply(tokens: str, weight: str, output: str) -> list[onnx.NodeProto]:
    operands = [f"{tokens}/int8", f"{weight}/int8", "int8/step", f"{weight}/scale", "int8/zero"]
    return [
        make_node("MatMulIntegerToFloat", operands, [f"{output}/unit"], domain="com.microsoft"),
        make_node("Mul", [f"{output}/unit", f"{tokens}/scale"], [output]),
    ]

"""Writing an ONNX graph node by node."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

RUNTIME_OPERATORS = ("MatMulIntegerToFloat", "BiasGelu", "Gelu", "FusedMatMul", "DynamicQuantizeMatMul")


class Graph:
    def __init__(self, outer: "Graph | None" = None) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = outer.constants if outer else []
        self.numbers: count[int] = outer.numbers if outer else count()

    def name(self) -> str:
        return f"v{next(self.numbers)}"

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and return its output's name. An input is such a name, or else a constant."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        output, domain = self.name(), "com.microsoft" if operator in RUNTIME_OPERATORS else ""
        self.nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, values: Any) -> str:
        values = values.detach() if hasattr(values, "detach") else values
        self.constants.append(numpy_helper.from_array(np.asarray(values), self.name()))
        return self.constants[-1].name

    def body(self, inputs: Sequence[str], output: str) -> onnx.GraphProto:
        """As the inside of a loop over whole numbers, which sees the outer graph's values."""
        typed = [_typed(name, TensorProto.INT64) for name in inputs]
        return helper.make_graph(self.nodes, self.name(), typed, [_typed(output, TensorProto.FLOAT)])

    def model(self, inputs: Sequence[onnx.ValueInfoProto], outputs: Sequence[str]) -> onnx.ModelProto:
        results = [_typed(self("Identity", name), TensorProto.FLOAT) for name in outputs]
        whole = helper.make_graph(self.nodes, "network", inputs, results, self.constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(whole, opset_imports=versions, ir_version=8)


def _typed(name: str, kind: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, None)

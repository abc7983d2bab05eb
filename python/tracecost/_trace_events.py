"""Writes ops as the profiler would record them with record_shapes=True."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch

# The profiler's name for a tensor of each dtype, and its number for the dtype as an argument.
_DTYPES = {
    "torch.uint8": ("unsigned char", 0),
    "torch.int8": ("signed char", 1),
    "torch.int16": ("short int", 2),
    "torch.int32": ("int", 3),
    "torch.int64": ("long int", 4),
    "torch.float16": ("c10::Half", 5),
    "torch.float32": ("float", 6),
    "torch.float64": ("double", 7),
    "torch.complex64": ("c10::complex<float>", 9),
    "torch.complex128": ("c10::complex<double>", 10),
    "torch.bool": ("bool", 11),
    "torch.bfloat16": ("c10::BFloat16", 15),
    "torch.float8_e5m2": ("c10::Float8_e5m2", 23),
    "torch.float8_e4m3fn": ("c10::Float8_e4m3fn", 24),
    "torch.float8_e5m2fnuz": ("c10::Float8_e5m2fnuz", 25),
    "torch.float8_e4m3fnuz": ("c10::Float8_e4m3fnuz", 26),
    "torch.float8_e8m0fnu": ("c10::Float8_e8m0fnu", 44),
    "torch.float4_e2m1fn_x2": ("c10::Float4_e2m1fn_x2", 45),
}


class _Input(NamedTuple):
    type: str = ""
    dims: Sequence[object] = ()
    strides: Sequence[object] = ()
    value: str = ""


class TraceEvents:
    """Ops one after another, each inside its own nest of module ranges. Times only give order."""

    def __init__(self) -> None:
        self.events: list[dict[str, Any]] = []
        self._now = 1

    def add_op(
        self, op: Any, args: Sequence[object], kwargs: Mapping[str, object], scopes: Sequence[str]
    ) -> None:
        inputs = []
        for place, formal in enumerate(op._schema.arguments):
            value = (
                args[place] if place < len(args) else kwargs.get(formal.name, formal.default_value)
            )
            inputs.append(_describe(value, wants_tensor=str(formal.type) == "Tensor"))
        recorded = {
            "Input type": [one.type for one in inputs],
            "Input Dims": [one.dims for one in inputs],
            "Input Strides": [one.strides for one in inputs],
            "Concrete Inputs": [one.value for one in inputs],
        }
        end = self._now + 2 * len(scopes) + 1
        for level, scope in enumerate(scopes):
            self._add("python_function", f"nn.Module: {scope}", self._now + level, end - level, {})
        self._add("cpu_op", op._schema.name, self._now + len(scopes), end - len(scopes), recorded)
        self._now = end + 1

    def _add(self, category: str, name: str, start: int, end: int, args: object) -> None:
        where = {"pid": 1, "tid": 1, "ts": start, "dur": end - start}
        self.events.append({"ph": "X", "cat": category, "name": name, **where, "args": args})


def _describe(value: object, wants_tensor: bool) -> _Input:
    if isinstance(value, torch.Tensor):
        name = _DTYPES.get(str(value.dtype), (str(value.dtype),))[0]
        return _Input(name, value.shape, value.stride())
    if isinstance(value, torch.dtype) and str(value) in _DTYPES:
        return _Input("Scalar", value=str(_DTYPES[str(value)][1]))
    if isinstance(value, int | float) and wants_tensor:  # The 2 of `x * 2`.
        return _Input("double" if isinstance(value, float) else "long int")
    if isinstance(value, int | float):
        return _Input("Scalar", value=str(value))
    if isinstance(value, list | tuple):
        if all(isinstance(item, int | float) for item in value):
            return _Input("ScalarList", value=str(list(value)))
        if all(isinstance(item, torch.Tensor) for item in value):
            return _Input(
                "TensorList", [one.shape for one in value], [one.stride() for one in value]
            )
    return _Input()

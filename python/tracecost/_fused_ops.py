"""The meta device spells out in small ops what a real device runs as one kernel. This undoes it."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

aten = torch.ops.aten


@contextlib.contextmanager
def fused_ops(for_cpu: bool) -> Iterator[None]:
    with torch.library._scoped_library("aten", "IMPL") as library:
        attention = functools.partial(_attention, for_cpu)
        library.impl("scaled_dot_product_attention", attention, "AutogradMeta")
        if not for_cpu:
            library.impl("dropout", _dropout, "AutogradMeta")
        if not for_cpu and hasattr(aten, "_fused_rms_norm_backward"):
            library.impl("rms_norm", _rms_norm, "AutogradMeta")
        yield


def _dropout(tensor: Tensor, p: float, train: bool) -> Any:
    return aten.native_dropout(tensor, p, train)[0] if train and p > 0 else tensor


def _rms_norm(
    tensor: Tensor, shape: list[int], weight: Tensor | None = None, eps: float | None = None
) -> Any:
    return _RmsNorm.apply(tensor, shape, weight, eps)  # type: ignore[no-untyped-call]


class _RmsNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor, shape: list[int], weight: Any, eps: Any) -> Any:
        with torch._C._AutoDispatchBelowAutograd():  # Autograd is what takes the op apart.
            output, scale = aten._fused_rms_norm(tensor, shape, weight, eps)
        ctx.shape = shape
        ctx.save_for_backward(tensor, scale, weight)
        return output

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        tensor, scale, weight = ctx.saved_tensors
        wanted = [ctx.needs_input_grad[0], ctx.needs_input_grad[2]]
        of_tensor, of_weight = aten._fused_rms_norm_backward(
            gradients[0], tensor, ctx.shape, scale, weight, wanted
        )
        return of_tensor, None, of_weight, None


def _attention(
    for_cpu: bool,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Any:
    operands = (query, key, value)
    bias = attn_mask
    if bias is not None and bias.dtype == torch.bool:
        bias = query.new_zeros(bias.shape).masked_fill_(~bias, float("-inf"))
    if query.dim() != 4 or query.dtype == torch.float64 or (for_cpu and dropout_p > 0):
        return aten._scaled_dot_product_attention_math(
            *operands, bias, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa
        )[0]
    if bias is not None:
        bias = bias.expand(*query.shape[:3], key.shape[2])
    if for_cpu:
        return aten._scaled_dot_product_flash_attention_for_cpu(
            *operands, dropout_p, is_causal, attn_mask=bias, scale=scale
        )[0]
    if bias is None and query.dtype != torch.float32 and query.shape[3] == value.shape[3]:
        return aten._scaled_dot_product_flash_attention(
            *operands, dropout_p, is_causal, scale=scale
        )[0]
    return aten._scaled_dot_product_efficient_attention(
        *operands, bias, True, dropout_p, is_causal, scale=scale
    )[0]

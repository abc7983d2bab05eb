"""Errors on a trace whose job the fit has not seen."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import public_data as data

DEVICES = ("h100-sxm", "mi300x")
TARGET = 0.15
KINDS = ("GEMM", "pointwise", "attention", "conv")
# Where each product has its left operand.
LEFT_OPERAND = {
    "aten::mm": 0,
    "aten::bmm": 0,
    "aten::_scaled_mm": 0,
    "aten::addmm": 1,
    "aten::baddbmm": 1,
}


@dataclass(frozen=True)
class Call:
    name: str
    dims: str
    kind: str  # One of KINDS, or "ill-shaped GEMM".
    measured_us: float
    estimate_us: float


def gemm_kind(name: str, dims: list[Any]) -> str:
    left, right = dims[LEFT_OPERAND[name] :][:2]
    m, k, n = left[-2], left[-1], right[-1]
    return "GEMM" if min(m, n, k) >= 64 and n % 8 == 0 and k % 8 == 0 else "ill-shaped GEMM"


def is_contiguous(args: dict[str, Any]) -> bool:
    """Whether all tensors but scalars have one shape, in row-major order."""
    all_dims = args["Input Dims"]
    all_strides = args.get("Input Strides", [[]] * len(all_dims))
    tensors = [(d, s) for d, s in zip(all_dims, all_strides, strict=True) if d]
    for dims, strides in tensors:
        if dims != tensors[0][0] or isinstance(dims[0], list):
            return False
        if any(dims[i] > 1 and step != math.prod(dims[i + 1 :]) for i, step in enumerate(strides)):
            return False
    return True


def kind_of(name: str, category: str | None, args: dict[str, Any]) -> str | None:
    if name in LEFT_OPERAND:
        return gemm_kind(name, args["Input Dims"])
    if category == "pointwise":
        return category if is_contiguous(args) else None
    return category if category in KINDS else None


def calls_of(trace: Path, device: str) -> list[Call]:
    rows = data.tracecost_json("report", trace, "--by", "shape")["rows"]
    categories = {row["name"]: row["category"] for row in rows}
    events = json.loads(data.tracecost("annotate", trace, "--device", device, "-o", "-"))
    calls = []
    for event in events["traceEvents"]:
        args = event.get("args", {})
        cost = args.get("tracecost", {})
        if event.get("cat") != "cpu_op" or "estimate_us" not in cost or "Input Dims" not in args:
            continue
        if kind := kind_of(event["name"], categories.get(event["name"]), args):
            dims = str(args["Input Dims"])
            calls.append(Call(event["name"], dims, kind, cost["measured_us"], cost["estimate_us"]))
    return calls


def left_out(scratch: Path) -> dict[str, list[Call]]:
    """Each job's calls, priced by a fit to the H100's tables and to the other jobs."""
    tables = []
    for table in ("gemm", "attention", "elementwise"):
        rows = [row for row in data.fitted_rows(table) if row["device"] == "h100-sxm"]
        used = [row for row in rows if row["op"] in ("linear", "prefill", "layer_norm")]
        tables.append(data.write_table(scratch / f"{table}.csv", used))
    jobs = {job: names for device in DEVICES for job, names in data.JOBS[device].items()}
    calls = {}
    for device in DEVICES:
        for job, names in data.JOBS[device].items():
            others = [data.trace_path(n) for other in jobs if other != job for n in jobs[other]]
            data.calibrate(scratch / "profile.json", tables + others)
            profile = f"{scratch / 'profile.json'}:{device}"
            calls[job] = [call for n in names for call in calls_of(data.trace_path(n), profile)]
    return calls


def time_weighted_error(calls: list[Call]) -> float:
    missed_us = sum(abs(call.estimate_us - call.measured_us) for call in calls)
    return missed_us / sum(call.measured_us for call in calls)


def cell(calls: list[Call], *kinds: str) -> str:
    chosen = [call for call in calls if call.kind in kinds]
    if not chosen:
        return "-"
    milliseconds = sum(call.measured_us for call in chosen) / 1000
    return f"{100 * time_weighted_error(chosen):.1f} ({milliseconds:.3g} ms)"


def print_left_out(calls_by_job: dict[str, list[Call]]) -> None:
    print(
        f"| trace left out | GEMM and pointwise (target {100 * TARGET:.0f}) | {' | '.join(KINDS)} |"
    )
    print("|---" + "|--:" * (len(KINDS) + 1) + "|")
    for job, calls in calls_by_job.items():
        cells = [cell(calls, "GEMM", "pointwise"), *(cell(calls, kind) for kind in KINDS)]
        print(f"| {job} | {' | '.join(cells)} |")


def print_slow_kernels() -> None:
    rows = data.tracecost_json("report", data.trace_path("h100_owlv2"), "--by", "shape")["rows"]
    print(
        "| h100_owlv2's `aten::bmm` | calls | measured | estimate | ratio |\n|---|--:|--:|--:|--:|"
    )
    for row in rows:
        if row["name"] == "aten::bmm" and row["measured_us"] > 1000:
            measured, estimate = row["measured_us"] / 1000, row["estimate_us"] / 1000
            times = f"{measured:.1f} ms | {estimate:.1f} ms | {measured / estimate:.1f}"
            print(f"| {row['input_dims']} | {row['count']} | {times} |")

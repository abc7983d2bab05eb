"""Measured time against the estimate's error."""

from pathlib import Path

import matplotlib.pyplot as plt
import table_errors
import trace_errors
from matplotlib.axes import Axes

TICKS = {0.125: "1/8", 0.25: "1/4", 0.5: "1/2", 1: "1", 2: "2"}
COLOURS = {"GEMM": "C0", "pointwise": "C2", "ill-shaped GEMM": "C3"}


def frame(axes: Axes, title: str) -> None:
    axes.set(xscale="log", yscale="log", ylim=(0.1, 2.5), title=title)
    axes.set_yticks(list(TICKS), list(TICKS.values()))
    axes.minorticks_off()
    axes.axhspan(0.8, 1.2, color="0.93", zorder=0)
    axes.axhline(1, color="0.3", linewidth=0.6)


def plot_tables(samples: dict[tuple[str, str], table_errors.Sample], path: Path) -> None:
    kinds, devices = table_errors.MEDIAN_TARGETS, table_errors.DEVICES
    figure, grid = plt.subplots(4, 4, figsize=(12, 9), sharey=True, layout="constrained")
    for kind, row in zip(kinds, grid, strict=True):
        for device, axes in zip(devices, row, strict=True):
            frame(axes, f"{kind}, {device}")
            if (sample := samples.get((kind, device))) is None:
                axes.text(0.5, 0.3, "no measurements", ha="center", transform=axes.transAxes)
                continue
            shown = slice(None, None, 1 + len(sample.measured_us) // 3000)
            for estimate, colour in ((sample.roofline_us, "C1"), (sample.estimate_us, "C0")):
                ratio = estimate / sample.measured_us
                axes.scatter(sample.measured_us[shown], ratio[shown], 3, colour, linewidths=0)
    figure.suptitle("Shapes left out of the fit: calibrated (blue), roofline (orange), ±20% (grey)")
    figure.supxlabel("measured time, µs")
    figure.supylabel("estimate / measured")
    figure.savefig(path, dpi=80)


def plot_traces(calls_by_job: dict[str, list[trace_errors.Call]], path: Path) -> None:
    figure, grid = plt.subplots(2, 4, figsize=(12, 5.5), sharey=True, layout="constrained")
    for (job, calls), axes in zip(calls_by_job.items(), grid.flat, strict=True):
        frame(axes, job)
        total_us = sum(call.measured_us for call in calls)
        groups: dict[tuple[str, str, str], list[trace_errors.Call]] = {}
        for call in calls:
            if call.kind in COLOURS:
                groups.setdefault((call.kind, call.name, call.dims), []).append(call)
        for (kind, _, _), group in groups.items():
            measured_us = sum(call.measured_us for call in group)
            ratio = sum(call.estimate_us for call in group) / measured_us
            area = 6 + 600 * measured_us / total_us
            axes.scatter(
                measured_us / len(group), ratio, area, COLOURS[kind], alpha=0.6, linewidths=0
            )
    figure.suptitle(
        "Traces left out of the fit: well-shaped GEMMs (blue), other GEMMs (red), "
        "contiguous pointwise ops (green); area is total time"
    )
    figure.supxlabel("measured time of a call, µs")
    figure.supylabel("estimate / measured")
    figure.savefig(path, dpi=80)

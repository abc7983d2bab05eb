"""Errors on shapes of the measurement tables that a fit has not seen."""

import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import public_data as data
from numpy.typing import NDArray

DEVICES = ("a100-sxm-80gb", "h100-sxm", "h200", "b200")
FOLDS = 4
# A fold holds whole weight shapes, since a neighbouring m would give the answer away.
SHAPE_COLUMNS = {
    "gemm": ("n", "k"),
    "attention": ("op", "batch", "heads_q", "heads_kv", "seq_q", "seq_kv", "head_dim", "causal"),
    "collectives": ("collective", "ranks", "nodes", "bytes"),
}
MEDIAN_TARGETS = {"bf16 GEMM": 0.05, "fp8 GEMM": 0.08, "attention": 0.06, "collectives": 0.05}
P90_TARGET = 0.20
LEAST_ATTENTION_US = 20


@dataclass(frozen=True)
class Sample:
    measured_us: NDArray[np.float64]
    estimate_us: NDArray[np.float64]
    roofline_us: NDArray[np.float64]

    def errors(self, estimate_us: NDArray[np.float64]) -> tuple[float, float]:
        """The median and the 90th percentile."""
        median, p90 = np.quantile(abs(estimate_us / self.measured_us - 1), [0.5, 0.9])
        return float(median), float(p90)


def kind_of(table: str, row: data.Row) -> str | None:
    if not row["source"].startswith("aic-"):
        return None
    if table == "gemm":
        return f"{row['dtype']} GEMM"
    too_short = table == "attention" and float(row["time_us"]) < LEAST_ATTENTION_US
    return None if too_short else table


def samples_of(
    groups: list[tuple[str, str] | None], path: Path, *flags: str | Path
) -> dict[tuple[str, str], Sample]:
    """Estimates the rows of a table, and gathers them by their entry in `groups`."""
    ours, roofline = data.estimate(path, *flags), data.estimate(path, "--model", "roofline")
    times: dict[tuple[str, str], list[list[str]]] = {}
    for group, row, plain in zip(groups, ours, roofline, strict=True):
        if group:
            cells = [row["time_us"], row["estimate_us"], plain["estimate_us"]]
            times.setdefault(group, []).append(cells)
    return {group: Sample(*np.array(cells, float).T) for group, cells in times.items()}


def joined(parts: list[Sample]) -> Sample:
    return Sample(
        np.concatenate([part.measured_us for part in parts]),
        np.concatenate([part.estimate_us for part in parts]),
        np.concatenate([part.roofline_us for part in parts]),
    )


def held_out(table: str, scratch: Path, folds: int) -> dict[tuple[str, str], Sample]:
    """By kind and device. A shape is left out on all devices at once, as they borrow constants."""
    rows = [row for row in data.fitted_rows(table) if row["device"] in DEVICES]
    row_shapes = [tuple(row[column] for column in SHAPE_COLUMNS[table]) for row in rows]
    shapes = sorted(set(row_shapes))
    random.Random(0).shuffle(shapes)
    parts: dict[tuple[str, str], list[Sample]] = {}
    for fold in range(folds):
        unseen = set(shapes[fold::FOLDS])
        train = [row for row, shape in zip(rows, row_shapes, strict=True) if shape not in unseen]
        test = [row for row, shape in zip(rows, row_shapes, strict=True) if shape in unseen]
        profile = scratch / "profile.json"
        data.calibrate(profile, [data.write_table(scratch / "train.csv", train)])
        groups = [(kind, row["device"]) if (kind := kind_of(table, row)) else None for row in test]
        path = data.write_table(scratch / "test.csv", test)
        for group, sample in samples_of(groups, path, "--device", profile).items():
            parts.setdefault(group, []).append(sample)
    return {group: joined(samples) for group, samples in parts.items()}


def never_fitted(scratch: Path) -> dict[tuple[str, str], Sample]:
    """The built-in constants on the sources that their fit leaves out, by source and device."""
    samples: dict[tuple[str, str], Sample] = {}
    for table in ("gemm", "collectives", "elementwise"):
        rows = [row for row in data.read_table(table) if not data.shows_good_kernel(table, row)]
        groups: list[tuple[str, str] | None] = [
            (f"{table}, {row.get('interconnect') or row['op']}, {row['source']}", row["device"])
            for row in rows
        ]
        samples |= samples_of(groups, data.write_table(scratch / "test.csv", rows))
    return samples


def percentages(errors: tuple[float, float]) -> str:
    return " / ".join(f"{100 * error:.1f}" for error in errors)


def print_held_out(samples: dict[tuple[str, str], Sample]) -> bool:
    """Returns whether every target is met."""
    print("| rows | device | count | roofline | calibrated | target |\n|---|---|--:|--:|--:|---|")
    all_met = True
    for kind, target in MEDIAN_TARGETS.items():
        for device in DEVICES:
            if (sample := samples.get((kind, device))) is None:
                continue
            median, p90 = sample.errors(sample.estimate_us)
            met = median <= target and p90 <= P90_TARGET
            all_met &= met
            print(
                f"| {kind} | {device} | {len(sample.measured_us):,} "
                f"| {percentages(sample.errors(sample.roofline_us))} "
                f"| {percentages((median, p90))} "
                f"| {100 * target:.0f} / {100 * P90_TARGET:.0f}{'' if met else ', missed'} |"
            )
    return all_met


def print_never_fitted(samples: dict[tuple[str, str], Sample]) -> None:
    print("| rows | device | count | error | measured / estimate |\n|---|---|--:|--:|--:|")
    for (source, device), sample in sorted(samples.items()):
        ratio = np.median(sample.measured_us / sample.estimate_us)
        errors = percentages(sample.errors(sample.estimate_us))
        print(f"| {source} | {device} | {len(sample.measured_us):,} | {errors} | {ratio:.2f} |")

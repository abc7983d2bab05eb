"""The counted work of the public traces: against published FLOPs, and how much has an estimate."""

import csv
import json
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

Row = dict[str, Any]

# The published rows name the op around the one that launches.
LAUNCHERS = {
    "aten::convolution": ("aten::cudnn_convolution", "aten::miopen_convolution"),
    "aten::_scaled_dot_product_flash_attention": ("aten::_flash_attention_forward",),
}


@cache
def shape_rows(program: Path, trace: Path) -> list[Row]:
    command = [str(program), "report", str(trace), "--by", "shape", "--format", "json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    if report["device"] is None and report["totals"]["gpu_us"] > 0:
        command += ["--device", "a100-sxm-80gb"]  # Any device tells whether there is an estimate.
        report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return list(report["rows"])


def is_published_call(row: Row, op: str, dims: list[list[int]]) -> bool:
    if row["name"] == op:
        return bool(row["input_dims"] == dims)
    if row["name"] not in LAUNCHERS.get(op, ()):
        return False
    if op == "aten::convolution":
        return bool(row["input_dims"][:2] == dims[:2])
    return bool(row["input_dims"][:3] == [[b, s, h, d] for b, h, s, d in dims[:3]])


def compare_published(program: Path, corpus: Path) -> Counter[str]:
    """How many published rows are `equal`, equal but for the `bias`, or something else."""
    verdicts: Counter[str] = Counter()
    with (corpus / "expected/flops.csv").open() as table:
        for published in csv.DictReader(table):
            op, dims = published["op"], json.loads(published["input_dims"])
            rows = shape_rows(program, corpus / f"traces/{published['trace']}.json.gz")
            ours = {r["flops"] / r["count"] for r in rows if is_published_call(r, op, dims)}
            theirs = int(published["flops_per_call"])
            bias = dims[1][0] * dims[2][1] if op == "aten::addmm" else 0
            if ours == {theirs - bias}:
                verdicts["bias" if bias else "equal"] += 1
            else:
                verdicts[f"{published['trace']} {op} {dims}: {ours} against {theirs}"] += 1
    return verdicts


@dataclass
class Coverage:
    """Of the aten ops, inductor kernels and collectives that have recorded inputs."""

    covered_us: float = 0
    missed_us: Counter[str] = field(default_factory=Counter)
    omitted_us: Counter[str] = field(default_factory=Counter)  # The trace lacks a needed fact.

    def share(self, *, with_omitted: bool) -> float:
        missed = self.missed_us.total() + (self.omitted_us.total() if with_omitted else 0)
        return self.covered_us / (self.covered_us + missed)


def coverage_of(program: Path, trace: Path) -> Coverage:
    coverage = Coverage()
    for row in shape_rows(program, trace):
        name = row["name"]
        counts = name.startswith(("aten::", "triton_")) or row["category"] == "collective"
        if not counts or not (row["input_dims"] or row["covered_us"]):
            continue
        coverage.covered_us += row["covered_us"]
        if (rest := row["measured_us"] - row["covered_us"]) > 1e-3:
            omitted = "not recorded" in (row["reason"] or "")
            (coverage.omitted_us if omitted else coverage.missed_us)[name] += rest
    return coverage


def print_published(program: Path, corpus: Path) -> None:
    wording = {"equal": "equal", "bias": "less by the bias add of `addmm`, M x N exactly"}
    print("| tracecost's FLOPs | published rows |\n|---|--:|")
    for verdict, count in compare_published(program, corpus).most_common():
        print(f"| {wording.get(verdict, verdict)} | {count} |")


def print_coverage(program: Path, corpus: Path) -> None:
    print("| trace | with an estimate | counting ops with omitted facts | largest gap |")
    print("|---|--:|--:|---|")
    for trace in sorted((corpus / "traces").rglob("*.json.gz")):
        coverage = coverage_of(program, trace)
        if coverage.covered_us or coverage.missed_us:
            name = str(trace.relative_to(corpus / "traces")).removesuffix(".json.gz")
            shares = [f"{coverage.share(with_omitted=flag):.2%}" for flag in (False, True)]
            gaps = (coverage.missed_us + coverage.omitted_us).most_common(1)
            print(f"| {name} | {' | '.join(shares)} | {f'`{gaps[0][0]}`' if gaps else ''} |")

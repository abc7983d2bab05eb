"""Which of the public measurements and traces the built-in constants are fitted to."""

import csv
import gzip
import io
import json
import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TRACECOST_PROGRAM", ROOT / "build/bin/tracecost"))
SHARED = Path(os.environ.get("TRACECOST_SHARED", ROOT.parent / "shared"))

Row = dict[str, str]

TABLES = ("gemm", "attention", "collectives", "elementwise")

# Traces with recorded shapes, by device and job. The traces of one job are left out together.
JOBS: dict[str, dict[str, list[str]]] = {
    "h100-sxm": {
        "h100_bert_small": ["h100_bert_small"],
        "h100_qwen_0.5b": ["h100_qwen_0.5b"],
        "h100_owlv2": ["h100_owlv2"],
        "h100_gpt": ["h100_gpt_8_ranks/rank-0"],
    },
    "mi300x": {
        "mi300_bert_small": ["mi300_bert_small"],
        "mi300_qwen_0.5b": ["mi300_qwen_0.5b"],
        "mi300_resnet_training": ["mi300_resnet_training"],
        "normalization": ["normalization"],
    },
    "b200": {"b200_eager": ["b200_eager"]},
    "a100-sxm-80gb": {"compile_nccl_training": ["compile_nccl_training"]},
    "a100-pcie-80gb": {"a100_modules": ["a100_modules"]},
    "a100-sxm-40gb": {"a100_training_2022": ["a100_training_2022"]},
    "v100": {name: [name] for name in ("v100_resnet_2021", "v100_training_2022")},
}


def tracecost(*args: str | Path) -> str:
    done = subprocess.run([PROGRAM, *args], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout


def tracecost_json(*args: str | Path) -> Any:
    return json.loads(tracecost(*args, "--format", "json"))


def trace_path(name: str) -> Path:
    return SHARED / "corpus/traces" / f"{name}.json.gz"


def read_table(table: str) -> list[Row]:
    path = SHARED / "measurements" / f"{table}.csv.gz"
    if not path.exists():
        sys.exit(f"{path} is missing: set TRACECOST_SHARED to the folder of the public data")
    with gzip.open(path, "rt", newline="") as file:
        return list(csv.DictReader(file))


def write_table(path: Path, rows: Sequence[Row]) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def estimate(table: Path, *flags: str | Path) -> list[Row]:
    text = tracecost("estimate", "--table", table, "--format", "csv", *flags)
    return list(csv.DictReader(io.StringIO(text)))


def shows_good_kernel(table: str, row: Row) -> bool:
    """Rows that time a poor kernel, a slow host or a wait would teach the model to accept one."""
    if table == "gemm":
        # Vidur's few weight shapes serve as a check, except where there is nothing else.
        return row["source"] != "vidur" or row["device"] == "a40"
    if table == "collectives":
        in_step = "nccl" in row["source"]
        return in_step and row["device"] != "l40s" and row["interconnect"] != "efa-400g"
    if table == "elementwise":
        # Vidur's own kernels are slow, and its `add` outruns the memory at any size.
        traced = row["device"] in JOBS
        return row["op"] == "layer_norm" or (row["op"] in ("add", "gelu") and not traced)
    return True


def fitted_rows(table: str) -> list[Row]:
    return [row for row in read_table(table) if shows_good_kernel(table, row)]


def calibrate(profile: Path, inputs: Iterable[Path]) -> str:
    """Fits from the data sheets alone, and returns the command's table of held-out errors."""
    return tracecost("calibrate", *inputs, "--from-scratch", "-o", profile, "--format", "md")

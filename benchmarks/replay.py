"""How much of a trace replays, and how close the replayed times come to the traced ones."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from harness import PROGRAM, SHARED

COVERAGE_TRACES = ["h100_bert_small", "h100_qwen_0.5b"]


def replay(trace: Path, *flags: str) -> Any:
    command = [str(PROGRAM), "replay", str(trace), "--format", "json", *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def print_coverage() -> None:
    print("| trace | aten signatures | replayed | device-only | other | share |")
    print("|---|--:|--:|--:|---|--:|")
    for name in COVERAGE_TRACES:
        trace = SHARED / f"corpus/traces/{name}.json.gz"
        flags = "--backend", "cpu", "--filter", "^aten::", "--warmup", "0", "--iters", "1"
        rows = replay(trace, *flags)["rows"]
        counts = Counter((row["reason"] or "replayed").split(":")[0] for row in rows)
        replayed, device_only = counts.pop("replayed", 0), counts.pop("device-only", 0)
        other = ", ".join(f"{count} {reason}" for reason, count in counts.items()) or "none"
        share = (replayed + device_only) / len(rows)
        print(f"| {name} | {len(rows)} | {replayed} | {device_only} | {other} | {share:.0%} |")


def fidelity(results: Any) -> tuple[float, float, float]:
    """The share of traced time that was replayed, the error, and replayed over traced time."""
    rows = [row for row in results["rows"] if row["replayed_us"] is not None]
    traced = sum(row["measured_us"] for row in rows)
    return (
        traced / sum(row["measured_us"] for row in results["rows"]),
        results["time_weighted_error"],
        sum(row["replayed_us"] for row in rows) / traced,
    )


def print_fidelity(rounds: int) -> None:
    runs: dict[str, list[tuple[float, float, float]]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(rounds):
            recorder = Path(__file__).with_name("replay_models.py")
            subprocess.run([sys.executable, recorder, folder], check=True, capture_output=True)
            for trace in sorted(Path(folder).glob("*.json")):
                flags = "--backend", "cpu", "--threads", "1", "--sample-seconds", "0.3"
                runs.setdefault(trace.stem, []).append(fidelity(replay(trace, *flags)))
    print("| model | time replayed | time-weighted error | replayed / traced |\n|---|--:|--:|--:|")
    for name, figures in runs.items():
        share, error, ratio = map(statistics.median, zip(*figures, strict=True))
        print(f"| {name} | {share:.1%} | {error:.1%} | {ratio:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["coverage", "fidelity"])
    parser.add_argument("--rounds", type=int, default=3, help="fresh recordings, for the median")
    args = parser.parse_args()
    if args.part == "coverage":
        print_coverage()
    else:
        print_fidelity(args.rounds)

"""Prints the errors of a run of scripts/validate-gpu, and exits 1 if replay misses its target."""

import json
import sys
from pathlib import Path
from typing import Any

from replay import fidelity, replay

TARGET = 0.10


def estimate_error(rows: Any) -> str:
    known = [row for row in rows if row["estimate_us"] is not None]
    traced = sum(row["measured_us"] for row in known)
    missed = sum(abs(row["estimate_us"] - row["measured_us"]) for row in known)
    return f"{missed / traced:.1%}" if traced > 0 else "-"


def main(folder: Path) -> int:
    print("| trace | time replayed | replay error | built-in estimate | calibrated estimate |")
    print("|---|--:|--:|--:|--:|")
    errors = []
    for path in sorted((folder / "results").glob("*.json")):
        results = json.loads(path.read_text())
        share, error, _ = fidelity(results)
        errors.append(error)
        trace = folder / "samples" / f"{path.name}.gz"
        calibrated = replay(trace, "--device", str(folder / "profile.json"), "--plan-out", "-")
        estimates = f"{estimate_error(results['rows'])} | {estimate_error(calibrated['rows'])}"
        print(f"| {path.stem} | {share:.1%} | {error:.1%} | {estimates} |")
    met = bool(errors) and max(errors) <= TARGET
    print(f"\nErrors are against traced times, time-weighted. Replay within {TARGET:.0%}: {met}.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))

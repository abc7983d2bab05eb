"""Times `annotate` beside the Python script that it replaces, and beside cp.

usage: annotate.py [--rounds N] [--tenfold] [--folder FOLDER]
"""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import PROGRAM, SHARED, Command, compare, print_timings

SOURCE = SHARED / "corpus/traces/a100_training_2022.json.gz"
COPIES = 15


def annotate_in_python(source: str, target: str) -> None:
    """The peer: load all, add an arg to each kernel, dump all. It joins and costs nothing."""
    with gzip.open(source, "rt") if source.endswith(".gz") else open(source) as file:
        trace = json.load(file)
    for event in trace["traceEvents"]:
        if event.get("cat") == "kernel":
            event["args"]["tracecost"] = {"measured_us": event["dur"]}
    with gzip.open(target, "wt") if target.endswith(".gz") else open(target, "w") as file:
        json.dump(trace, file)


def grown(copies: int, path: Path) -> Path:
    if not path.exists():
        script = Path(__file__).with_name("grow_trace.py")
        subprocess.run([sys.executable, script, SOURCE, str(copies), path], check=True)
    return path


def against_peers(trace: Path, rounds: int, peer_rounds: int) -> None:
    output = trace.with_name("out" + "".join(trace.suffixes))
    commands: dict[str, Command] = {
        "tracecost annotate": [PROGRAM, "annotate", trace, "-o", output],
        "tracecost report": [PROGRAM, "report", trace],
        "cp": ["cp", "--reflink=never", trace, output],
        "Python script": [sys.executable, __file__, "--peer", trace, output],
    }
    print(f"\n{trace.name}, {trace.stat().st_size / 1e6:.0f} MB")
    timings = compare(
        commands, rounds, lambda: output.unlink(missing_ok=True), {"Python script": peer_rounds}
    )
    print_timings(timings, "tracecost annotate")
    output.unlink(missing_ok=True)


def at_ten_times_the_size(small: Path, large: Path, rounds: int) -> None:
    sizes = {f"{path.stat().st_size / 1e6:,.0f} MB": path for path in (small, large)}
    commands: dict[str, Command] = {
        size: [PROGRAM, "annotate", path, "-o", "-"] for size, path in sizes.items()
    }
    print("\nannotate, with the output discarded")
    print_timings(compare(commands, rounds), next(iter(sizes)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--peer-rounds", type=int, default=3, help="the script takes a minute")
    parser.add_argument("--tenfold", action="store_true", help="also a 5 GB trace")
    parser.add_argument("--folder", type=Path, help="keeps the grown traces for the next run")
    parser.add_argument("--peer", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        return annotate_in_python(*options.peer)

    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        for name in ("big.json", "big.json.gz"):
            against_peers(grown(COPIES, folder / name), options.rounds, options.peer_rounds)
        if options.tenfold:
            at_ten_times_the_size(folder / "big.json", grown(10 * COPIES, folder / "huge.json"), 3)


if __name__ == "__main__":
    main()

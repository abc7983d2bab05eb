"""Times `batch` on many ranks against one trace, and `--merge` on growing numbers of results.

Every rank is a hard link to one real trace, so the job takes the disk space of one and is read from
the page cache. Ranks come from the links' names.
"""

import argparse
import gzip
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import PROGRAM, SHARED, Command, compare

RANK_TRACE = SHARED / "corpus/traces/h100_gpt_8_ranks/rank-0.json.gz"
GROW = Path(__file__).with_name("grow_trace.py")


def anonymous_rank() -> bytes:
    text = gzip.decompress(RANK_TRACE.read_bytes())
    return re.sub(rb'("distributedInfo": *\{[^{]*?)"rank": *0,', rb"\1", text, count=1)


def grow(source: Path, megabytes: float, target: Path) -> float:
    """Repeats a trace's events to about that size, and returns the true size."""
    copies = max(1, round(megabytes * 1e6 / source.stat().st_size))
    subprocess.run(["python3", GROW, source, str(copies), target], check=True)
    return target.stat().st_size / 1e6


def link_ranks(trace: Path, count: int, folder: Path) -> Path:
    folder.mkdir()
    for rank in range(count):
        (folder / f"rank-{rank}.json").hardlink_to(trace)
    return folder


def time_reading(source: Path, scratch: Path, ranks: int, rounds: int) -> None:
    rank, large, out = scratch / "rank.json", scratch / "large.json", scratch / "out"
    rank_mb, large_mb = grow(source, 35, rank), grow(source, 500, large)
    dumps = link_ranks(rank, ranks, scratch / "dumps")
    runs: dict[str, tuple[Command, float]] = {
        f"`report`, {large_mb:.0f} MB": ([PROGRAM, "report", large], large_mb),
        f"`report`, {rank_mb:.0f} MB": ([PROGRAM, "report", rank], rank_mb),
        f"`batch`, {ranks} ranks of {rank_mb:.0f} MB": (
            [PROGRAM, "batch", dumps, "-o", out],
            ranks * rank_mb,
        ),
    }
    commands = {name: command for name, (command, _) in runs.items()}
    timings = compare(commands, rounds, lambda: shutil.rmtree(out, ignore_errors=True))
    rates = {name: runs[name][1] / timing.seconds for name, timing in timings.items()}
    single = max(list(rates.values())[:2])
    print("| run | seconds | MB/s | of the faster `report` | peak MB |\n|---|--:|--:|--:|--:|")
    for name, timing in timings.items():
        share = rates[name] / single
        print(
            f"| {name} | {timing.seconds:.2f} | {rates[name]:.0f} | {share:.0%} "
            f"| {timing.peak_megabytes:.0f} |"
        )
    large.unlink()


def thinned(source: Path) -> str:
    """The trace with all its collectives but one call of each other op, which is quick to read."""
    document = json.loads(source.read_text())
    seen = set()
    launches = set()
    ops = set()
    for event in document["traceEvents"]:
        if event.get("cat") == "kernel" and ("nccl" in event["name"] or event["name"] not in seen):
            seen.add(event["name"])
            launches.add(event["args"]["correlation"])
            ops.add(event["args"].get("External id", -1))
    document["traceEvents"] = [
        event
        for event in document["traceEvents"]
        if event.get("args", {}).get("correlation") in launches
        or (event.get("cat") == "cpu_op" and event["args"].get("External id") in ops)
        or event["name"].startswith("ProfilerStep")
    ]
    return json.dumps(document)


def time_merging(source: Path, scratch: Path, counts: list[int], rounds: int) -> None:
    small = scratch / "small.json"
    small.write_text(thinned(source))
    commands: dict[str, Command] = {}
    for count in counts:
        dumps, out = link_ranks(small, count, scratch / f"dumps{count}"), scratch / f"out{count}"
        shard: Command = [PROGRAM, "batch", dumps, "-o", out, "--shard", "0/1"]
        subprocess.run(shard, check=True, capture_output=True)
        commands[str(count)] = [PROGRAM, "batch", "-o", out, "--merge"]
    print("\n| results | MB stored | seconds to merge | ms each | peak MB |\n|--:|--:|--:|--:|--:|")
    for name, timing in compare(commands, rounds).items():
        stored_mb = sum(path.stat().st_size for path in scratch.glob(f"out{name}/results/*")) / 1e6
        print(
            f"| {name} | {stored_mb:.0f} | {timing.seconds:.2f} "
            f"| {1000 * timing.seconds / int(name):.2f} | {timing.peak_megabytes:.0f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=256)
    parser.add_argument("--results", type=int, nargs="+", default=[256, 1024, 4096])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        source = scratch / "source.json"
        source.write_bytes(anonymous_rank())
        time_reading(source, scratch, arguments.ranks, arguments.rounds)
        time_merging(source, scratch, arguments.results, arguments.rounds)


if __name__ == "__main__":
    main()

"""Times `report` beside two Python analysers, and beside `annotate` on a large trace."""

import argparse
import gzip
import shutil
import sys
import tempfile
from pathlib import Path

from harness import PROGRAM, SHARED, Command, compare, print_timings

# The closest that it has to the first screen: the timeline, and time by kernel.
HOLISTIC = """
import sys
from hta.trace_analysis import TraceAnalysis
analysis = TraceAnalysis(trace_dir=sys.argv[1])
print(analysis.get_temporal_breakdown(visualize=False))
print(analysis.get_gpu_kernel_breakdown(visualize=False))
"""


def against_peers(trace: Path, hta_python: str, rounds: int, scratch: Path) -> None:
    # PyTorch's script reads only plain JSON, and HolisticTraceAnalysis only a whole folder.
    plain = scratch / "peers" / trace.name.removesuffix(".gz")
    plain.parent.mkdir()
    plain.write_bytes(gzip.decompress(trace.read_bytes()))
    inductor = "torch._inductor.analysis.profile_analysis"
    commands: dict[str, Command] = {
        "tracecost report": [PROGRAM, "report", plain],
        "HolisticTraceAnalysis": [hta_python, "-c", HOLISTIC, plain.parent],
        inductor: [sys.executable, "-m", inductor, "--analysis", plain, "bfloat16"],
    }
    print(f"{plain.name}, {plain.stat().st_size / 1e6:.0f} MB\n")
    print_timings(compare(commands, rounds), "tracecost report")
    shutil.rmtree(plain.parent)


def against_annotate(trace: Path, rounds: int, scratch: Path) -> None:
    annotated = scratch / "annotated.json"
    commands: dict[str, Command] = {
        "tracecost report": [PROGRAM, "report", trace],
        "tracecost report --by shape --format json": (
            [PROGRAM, "report", trace, "--by", "shape", "--format", "json"]
        ),
        "tracecost annotate": [PROGRAM, "annotate", trace, "-o", annotated],
    }
    megabytes = trace.stat().st_size / 1e6
    print(f"\n{trace.name}, {megabytes:.0f} MB; memory limit {64 + 0.15 * megabytes:.0f} MB\n")
    timings = compare(commands, rounds, before_each=lambda: annotated.unlink(missing_ok=True))
    print_timings(timings, "tracecost report")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trace", type=Path, default=SHARED / "corpus/traces/h100_owlv2.json.gz")
    parser.add_argument("--big", type=Path, help="a large plain trace, to time beside annotate")
    parser.add_argument(
        "--hta-python", default=sys.executable, help="a Python that has HolisticTraceAnalysis"
    )
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        against_peers(args.trace, args.hta_python, args.rounds, Path(scratch))
        if args.big:
            against_annotate(args.big, args.rounds, Path(scratch))


if __name__ == "__main__":
    main()

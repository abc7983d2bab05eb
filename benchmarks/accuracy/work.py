"""Prints the tables of docs/benchmarks/work.md: how well tracecost counts FLOPs, and how much."""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import corpus_work
from harness import PROGRAM, SHARED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=SHARED / "corpus")
    parser.add_argument("--skip-models", action="store_true", help="they need transformers")
    flags = parser.parse_args()
    for print_table in (corpus_work.print_published, corpus_work.print_coverage):
        print_table(PROGRAM, flags.corpus)
        print()
    if not flags.skip_models:
        import flop_counter

        flop_counter.print_comparison(PROGRAM)


if __name__ == "__main__":
    main()

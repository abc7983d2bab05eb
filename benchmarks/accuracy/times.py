"""Prints the accuracy of the estimated times, as docs/benchmarks/cost-model.md holds it.

Every figure is of data that the fit behind it has not seen.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import error_plots
import table_errors
import trace_errors


def on_tables(scratch: Path, folds: int, plots: Path | None) -> bool:
    samples: dict[tuple[str, str], table_errors.Sample] = {}
    for table in table_errors.SHAPE_COLUMNS:
        samples |= table_errors.held_out(table, scratch, folds)
    print("Held-out shapes: median / 90th percentile of the error, in %\n")
    met = table_errors.print_held_out(samples)
    print("\nSources that the built-in fit leaves out\n")
    table_errors.print_never_fitted(table_errors.never_fitted(scratch))
    if plots:
        error_plots.plot_tables(samples, plots / "errors-tables.png")
    return met


def on_traces(scratch: Path, plots: Path | None) -> None:
    calls = trace_errors.left_out(scratch)
    print("\nTraces: time-weighted error in %, and the time that it is of\n")
    trace_errors.print_left_out(calls)
    print()
    trace_errors.print_slow_kernels()
    if plots:
        error_plots.plot_traces(calls, plots / "errors-traces.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["tables", "traces"])
    all_folds = range(1, table_errors.FOLDS + 1)
    parser.add_argument("--folds", type=int, choices=all_folds, default=table_errors.FOLDS)
    parser.add_argument("--plots", type=Path, help="a folder to draw the errors in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        met = options.only == "traces" or on_tables(Path(scratch), options.folds, options.plots)
        if options.only != "tables":
            on_traces(Path(scratch), options.plots)
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()

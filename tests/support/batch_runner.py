"""Runs `tracecost batch`, and reads what it wrote."""

import csv
import json

REPORTS = [
    "summary.json",
    "report.html",
    "traces.csv",
    "steps.csv",
    "rows.csv",
    "trace_rows.csv",
    "collectives.csv",
    "bandwidth.csv",
    "unmatched.csv",
    "stragglers.csv",
]


class Batch:
    def __init__(self, tracecost, folder):
        self.tracecost = tracecost
        self.dumps = folder / "dumps"
        self.out = folder / "out"

    def __call__(self, *args, **options):
        """Runs on `dumps`, and returns the summary."""
        return self.on(self.dumps, *args, **options)

    def on(self, *args, **options):
        self.done = self.tracecost("batch", *args, "-o", self.out, **options)
        return json.loads((self.out / "summary.json").read_text())

    def table(self, name):
        with open(self.out / f"{name}.csv", newline="") as file:
            return list(csv.DictReader(file))


def reports_in(folder):
    return {name: (folder / name).read_bytes() for name in REPORTS}


def matched(summary):
    return sum(row["count"] for row in summary["collectives"])


def column(rows, key):
    return [row[key] for row in rows]

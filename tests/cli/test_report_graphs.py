"""Kernels that a graph replayed, or that were launched before the recording began."""

import pytest
from synthetic import SyntheticTrace, inputs


def layer(rows=1024):
    """Each op's name, its args, and its kernels."""
    return [
        ("aten::mm", inputs([[rows, 2048], [2048, 4096]]), ["split_k", "reduce_k"]),
        ("aten::relu", inputs([[rows, 4096]]), ["relu"]),
    ]


KERNELS = ["split_k", "reduce_k", "relu"]
INFERRED = {"aten::mm [inferred]": (1, 100), "aten::relu [inferred]": (1, 50)}
LISTED = {f"cudaGraphLaunch > {kernel}": (1, 50) for kernel in KERNELS}


def run_ops(trace, start, ops, grid=1, on_gpu=True, named=False):
    for name, args, kernels in ops:
        trace.op(name, start, 90, args)
        for i, kernel in enumerate(kernels):
            launch = trace.launch(start + 1 + 2 * i)
            if named:
                launch["args"]["kernel"] = kernel
            if on_gpu:
                trace.kernel(kernel, start + 10 + 60 * i, 50, launch, {"grid": [grid, 1, 1]})
        start += 200
    return trace


def capture(trace, start, ops, **options):
    trace.launch(start - 10, "cudaStreamBeginCapture")
    trace.launch(start + 900, "cudaStreamEndCapture")
    return run_ops(trace, start, ops, on_gpu=False, **options)


def replay(trace, start=9000, kernels=KERNELS, grid=1, launched=True):
    launch = trace.launch(start, "cudaGraphLaunch") if launched else None
    for i, kernel in enumerate(kernels):
        trace.kernel(kernel, start + 10 + 60 * i, 50, launch, {"grid": [grid, 1, 1]})
    return trace


@pytest.fixture
def run(tracecost, tmp_path):
    def run(trace, *flags, shapes_from=None):
        if shapes_from:
            flags += ("--shapes-from", shapes_from.save(tmp_path / "donor.json"))
        return tracecost.json("report", trace.save(tmp_path / "t.json"), *flags)

    return run


def orphans(report):
    rows = [row for row in report["rows"] if row["launch"] or "[" in row["name"]]
    return {row["name"]: (row["count"], row["measured_us"]) for row in rows}


def test_replayed_kernels_are_listed_under_their_launch(run):
    report = run(replay(SyntheticTrace()))
    assert orphans(report) == LISTED
    assert (report["trust"]["graph_us"], report["trust"]["graph_idle_us"]) == (150, 20)


def test_an_eager_run_in_the_trace_lends_ops_that_are_not_attributed(run):
    report = run(replay(run_ops(SyntheticTrace(), 1000, layer())), "--by", "shape")
    assert orphans(report) == INFERRED
    totals = report["totals"]
    assert (totals["attributed_us"], totals["inferred_us"], totals["covered_us"]) == (150, 150, 300)
    rows = {row["name"]: row for row in report["rows"]}
    recorded, inferred = rows["aten::mm"], rows["aten::mm [inferred]"]
    assert (recorded["inferred"], inferred["inferred"]) == (False, True)
    for key in ("input_dims", "flops", "estimate_us"):
        assert inferred[key] == recorded[key]


def test_shapes_from_another_trace(run):
    trace = replay(replay(SyntheticTrace()), 10000)
    report = run(trace, shapes_from=run_ops(SyntheticTrace(), 1000, layer()))
    assert orphans(report) == {"aten::mm [inferred]": (2, 200), "aten::relu [inferred]": (2, 100)}
    assert report["rows"][0]["flops"] == 2 * (2 * 1024 * 2048 * 4096)
    assert report["totals"]["attributed_us"] == 0


def test_shapes_from_a_trace_that_does_not_match(run):
    report = run(replay(SyntheticTrace()), shapes_from=run_ops(SyntheticTrace(), 1000, layer()[1:]))
    assert orphans(report) == LISTED
    assert any("donor.json without doubt" in warning for warning in report["warnings"])


def test_runs_with_different_shapes_leave_doubt_unless_the_grid_tells(run):
    def two_runs(second_grid):
        return run_ops(run_ops(SyntheticTrace(), 1000, layer(512)), 2000, layer(), second_grid)

    assert orphans(run(replay(two_runs(1)))) == LISTED
    report = run(replay(two_runs(2), grid=2), "--by", "shape", "--filter", "relu.*inferred")
    assert report["rows"][0]["input_dims"] == [[1024, 4096]]


@pytest.mark.parametrize("change", [{"kernels": ["split_k", "relu", "reduce_k"]}, {"grid": 3}])
def test_a_different_sequence_is_not_inferred(run, change):
    assert orphans(run(replay(run_ops(SyntheticTrace(), 1000, layer()), **change))) == LISTED


def test_early_kernels_take_part_of_an_op_that_the_recording_cut(run):
    trace = run_ops(SyntheticTrace(), 1000, layer() * 2)
    report = run(replay(trace, 100, KERNELS[1:] + KERNELS, launched=False))
    assert orphans(report) == {"aten::mm [inferred]": (2, 150), "aten::relu [inferred]": (2, 100)}
    flops = {row["name"]: row["flops"] for row in report["rows"]}
    assert flops["aten::mm [inferred]"] == 0.75 * flops["aten::mm"]


def test_a_lone_early_kernel_stays_unattributed(run):
    trace = replay(run_ops(SyntheticTrace(), 1000, layer()), 100, ["relu"], launched=False)
    assert orphans(run(trace)) == {"[unattributed]": (1, 50)}


def test_a_capture_lends_ops_and_loses_no_kernels(run):
    report = run(replay(capture(SyntheticTrace(), 1000, layer())))
    assert orphans(report) == INFERRED
    assert (report["totals"]["covered_us"], report["trust"]["lost_kernels"]) == (150, 0)


def test_a_trace_recorded_inside_a_capture(run):
    donor = run_ops(SyntheticTrace(), 1000, layer(), on_gpu=False)
    assert orphans(run(replay(SyntheticTrace()), shapes_from=donor)) == INFERRED
    assert orphans(run(replay(donor))) == LISTED


def test_rival_captures_leave_doubt_unless_kernel_names_tell(run):
    other = [(name, args, [f"{k}_2" for k in kernels]) for name, args, kernels in layer(512)]
    for named, expected in [(False, LISTED), (True, INFERRED)]:
        trace = capture(SyntheticTrace(), 1000, layer(), named=named)
        assert orphans(run(replay(capture(trace, 3000, other, named=named)))) == expected


def test_two_graphs_that_fit_one_capture_leave_doubt(run):
    trace = replay(replay(capture(SyntheticTrace(), 1000, layer())), 10000, grid=2)
    assert run(trace)["totals"]["inferred_us"] == 0

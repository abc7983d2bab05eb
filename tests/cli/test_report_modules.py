"""`report --by module`."""

import pytest
from synthetic import SyntheticTrace, inputs

MM = inputs([[1024, 2048], [2048, 4096]])
MM_FLOPS = 2 * 1024 * 2048 * 4096


def training_step(with_gpu=True):
    """A net of two linear layers, whose backward passes run two GEMMs each, and an optimizer."""
    trace = SyntheticTrace()

    def gemm(start, gpu_us, args=None, **where):
        trace.op("aten::mm", start, 8, {**MM, **(args or {})}, **where)
        if with_gpu:
            trace.kernel("gemm", 10 * start, gpu_us, trace.launch(start + 2, **where))

    trace.add("python_function", "nn.Module: Net_0", 100, 200)
    for layer, gpu_us in enumerate([40, 60]):
        trace.add("python_function", f"nn.Module: Linear_{layer}", 110 + 50 * layer, 40)
        gemm(120 + 50 * layer, gpu_us, {"Sequence number": layer, "Fwd thread id": 0})
        start = 500 - 100 * layer
        trace.op("MmBackward0", start, 90, {"Sequence number": layer, "Fwd thread id": 1}, tid=101)
        gemm(start + 10, gpu_us, tid=101)
        gemm(start + 30, gpu_us + 1, tid=101)
    gemm(700, 30)
    return trace


@pytest.fixture
def path(tmp_path):
    return training_step().save(tmp_path / "t.json")


def columns(report, *keys):
    return [tuple(row[key] for key in keys) for row in report["rows"]]


def test_tree_splits_forward_from_backward(tracecost, path):
    report = tracecost.json("report", path, "--by", "module")
    assert columns(report, "name", "depth", "forward_us", "backward_us", "flops") == [
        ("Net_0", 1, 100, 202, 6 * MM_FLOPS),
        ("Net_0/Linear_0", 2, 40, 81, 3 * MM_FLOPS),
        ("Net_0/Linear_1", 2, 60, 121, 3 * MM_FLOPS),
        ("[no module]", 1, 30, 0, MM_FLOPS),
    ]
    net = report["rows"][0]
    assert net["backward_estimate_us"] == pytest.approx(2 * net["forward_estimate_us"])
    assert net["flops_share"] == pytest.approx(6 / 7)


def test_terminal_indents_and_gives_flops_a_suffix(tracecost, path):
    lines = tracecost("report", path, "--by", "module").stdout.splitlines()
    [line] = [line for line in lines if line.startswith("· Linear_0")]
    assert "51.5 B" in line


def test_depth_and_ops(tracecost, path):
    report = tracecost.json("report", path, "--depth", 1, "--module-ops")
    assert columns(report, "name", "kind", "measured_us")[:2] == [
        ("Net_0", "module", 302),
        ("Net_0/aten::mm", "op", 302),
    ]


def test_sort_top_and_filter_keep_the_tree(tracecost, path):
    flags = ["report", path, "--by", "module"]
    assert columns(tracecost.json(*flags, "--sort", "measured", "--top", 1), "name", "depth") == [
        ("Net_0", 1),
        ("Net_0/Linear_1", 2),
        ("Net_0/[others]", 2),
        ("[others]", 1),
    ]
    assert columns(tracecost.json(*flags, "--filter", "Linear_1"), "name") == [("Net_0/Linear_1",)]


def test_order(tracecost, path):
    order = tracecost.json("report", path, "--module-order")["module_order"]
    assert [f"{at['event']} {at['pass']} {at['module'].split('/')[-1]}" for at in order] == [
        "enter forward Net_0",
        "enter forward Linear_0",
        "leave forward Linear_0",
        "enter forward Linear_1",
        "leave forward Linear_1",
        "leave forward Net_0",
        "enter backward Net_0",
        "enter backward Linear_1",
        "leave backward Linear_1",
        "enter backward Linear_0",
        "leave backward Linear_0",
        "leave backward Net_0",
    ]


def test_a_trace_without_a_gpu_gets_the_same_estimates(tracecost, path, tmp_path):
    keys = ["name", "flops", "forward_estimate_us", "backward_estimate_us"]
    on_cpu = training_step(with_gpu=False).save(tmp_path / "cpu.json")
    got = tracecost.json("report", on_cpu, "--by", "module", "--device", "h100-sxm")
    assert columns(got, *keys) == columns(tracecost.json("report", path, "--by", "module"), *keys)


def test_torchscript_hierarchy(tracecost, tmp_path):
    trace = SyntheticTrace()
    hierarchy = {"Module Hierarchy": "TOP(Net)::forward.fc(Linear)::forward."}
    trace.call("aten::mm", {**MM, **hierarchy}, 100, "gemm", 50)
    report = tracecost.json("report", trace.save(tmp_path / "t.json"), "--by", "module")
    assert columns(report, "name") == [("TOP(Net)",), ("TOP(Net)/fc(Linear)",)]


def test_very_deep_nesting_is_folded(tracecost, tmp_path):
    trace = SyntheticTrace()
    for level in range(5000):
        trace.add("python_function", f"nn.Module: M_{level}", level, 20000 - 2 * level)
    trace.call("aten::mm", MM, 6000, "gemm", 50)
    report = tracecost.json("report", trace.save(tmp_path / "t.json"), "--by", "module")
    assert columns(report, "depth", "measured_us") == [(depth, 50) for depth in range(1, 65)]

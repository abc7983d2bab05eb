"""`report --microbenchmark`."""

import pytest
from synthetic import SyntheticTrace, inputs

MM = inputs([[1024, 2048], [2048, 4096]])
GRAD = inputs([[1024, 4096]] * 2)


def loop(iterations, leaves, nested):
    """`f(x).sum().backward()`. If `nested`, ops have parents, and f has ops of those names."""
    trace = SyntheticTrace()
    clock = iter(range(100, 10**6, 100))

    def call(op, args, gpu_us, parent=None):
        start = next(clock)
        if parent and nested:
            trace.op(parent, start - 1, 10)
        trace.call(op, args, start, f"{op}_kernel", gpu_us)

    for _ in range(iterations):
        call("aten::mm", MM, 50)
        call("aten::mul", GRAD, 20)
        call("aten::sum", inputs([[1024, 4096]]), 9)
        call("aten::fill_", inputs([[]]), 1, "aten::ones_like")
        call("aten::copy_", {**GRAD, "Input Strides": [[4096, 1], [0, 0]]}, 8, "aten::clone")
        if nested:
            call("aten::sum", inputs([[1024, 4096]]), 11, "AddmmBackward0")
            call("aten::copy_", GRAD, 12, "aten::_to_copy")
            call("aten::add_", GRAD, 13)
        for _ in range(leaves):
            call("aten::add_", GRAD, 10, "torch::autograd::AccumulateGrad")
    for noise in ["Activity Buffer Request", "Unrecognized", "cudaDeviceSynchronize"]:
        call(noise, {}, 2)
    return trace


@pytest.fixture
def run(tracecost, tmp_path):
    def run(trace, *flags):
        return tracecost.json("report", trace.save(tmp_path / "t.json"), "--microbenchmark", *flags)

    return run


def test_the_harness_is_left_out(run):
    report = run(loop(3, 2, nested=False), 3, "--leaf-tensors", 2)
    assert {row["name"]: row["per_iteration_us"] for row in report["rows"]} == {
        "aten::mm": 50,
        "aten::mul": 20,
    }
    assert report["microbenchmark"] == {
        "iterations": 3,
        "gemm_us": 150,
        "other_us": 60,
        "overhead_us": 3 * (9 + 1 + 8 + 2 * 10) + 6,
        "per_iteration_us": 70,
    }
    assert (report["totals"]["gpu_us"], report["warnings"]) == (210, [])


def test_the_function_s_own_ops_of_those_names_stay(run):
    report = run(loop(3, 2, nested=True), 3, "--leaf-tensors", 2)
    times = {row["name"]: row["per_iteration_us"] for row in report["rows"]}
    assert (times["aten::sum"], times["aten::copy_"], times["aten::add_"]) == (11, 12, 13)
    assert report["warnings"] == []


@pytest.mark.parametrize("nested", [False, True])
def test_counts_that_do_not_fit_are_warned_of(run, nested):
    trace = loop(3, 2, nested)
    [warning] = run(trace, 3, "--leaf-tensors", 4)["warnings"]
    assert "aten::add_" in warning
    assert "3 iterations of 4 leaf tensors" in warning
    assert len(run(trace, 5)["warnings"]) == 4

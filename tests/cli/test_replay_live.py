"""`replay` and `bench` on real LibTorch. Each test runs on the CPU, and on CUDA where it can."""

import csv
import json
import os
import subprocess
import sys

import pytest
from replaying import args, bf16, f32, gpu_trace, i64, installed_copy, require_replay_program

pytestmark = pytest.mark.slow

QUICK = ["--warmup", 0, "--iters", 2, "--threads", 1]
SMALL_TABLES = ["-T", 3, "-E", 50, "-D", 32, "-B", 8, "-L", 5, *QUICK]


@pytest.fixture(scope="module")
def cuda_problem(tracecost):
    """Why the CUDA backend can't run here; empty if it can."""
    require_replay_program(tracecost)
    command = [tracecost.path, "bench", "gemm", "8", "8", "8", "--backend", "cuda", "--budget", "0"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode in (0, 2)
    return done.stderr.strip() if done.returncode else ""


@pytest.fixture
def cuda(cuda_problem):
    if cuda_problem and not os.environ.get("TRACECOST_REQUIRE_GPU"):
        pytest.skip(cuda_problem)
    return ["--backend", "cuda"]


@pytest.fixture(params=["cpu", "cuda"])
def backend(request, tracecost):
    require_replay_program(tracecost)
    return request.getfixturevalue("cuda") if request.param == "cuda" else ["--backend", "cpu"]


def replay(tracecost, tmp_path, calls, *flags):
    return tracecost.json("replay", gpu_trace(tmp_path / "trace.json", calls), *flags)["rows"]


def test_the_overload_is_found_from_the_inputs(tracecost, backend, tmp_path):
    x, lists = f32(7, 11), ("TensorList", [[7, 11], [7, 11]])
    cases = [
        ("mm", args(x, ("float", [11, 13], [1, 11]))),
        ("mm.out", args(x, f32(11, 13), f32(7, 13))),
        ("add.Tensor", args(x, x, 1)),
        ("add.Scalar", args(x, 2.5, 1)),
        ("mul_.Tensor", args(bf16(7), ("double", []))),
        ("eq.Scalar", args(i64(7), 1)),
        ("max", args(x)),
        ("max.other", args(x, x)),
        ("max.dim", args(x, -1, True)),
        ("sum.dim_IntList", args(("float", [7, 11], [0, 1]), [0], True, 7)),
        ("pow.Tensor_Scalar", args(x, 2)),
        ("div.Tensor_mode", args(x, x, None)),
        ("arange.start_out", args(0, 559, 1, i64(0))),
        ("zeros", args([7, 11], 15, None, None, False)),
        ("cat", args(lists, -1)),
        ("_foreach_mul_.ScalarList", args(lists, [1.5, 2.0])),
        ("unsqueeze_", args(x, 0)),
        ("gelu", args(x)),  # From before it had a second argument.
        ("relu", args(x, None)),  # As if a later release had added one.
    ]
    calls = [(f"aten::{overload.split('.')[0]}", recorded) for overload, recorded in cases]
    rows = replay(tracecost, tmp_path, calls, *backend, *QUICK)
    assert [(row["overload"], row["reason"]) for row in rows] == [
        (f"aten::{overload}", None) for overload, _ in cases
    ]
    assert all(row["replayed_us"] > 0 and row["samples"] == 2 for row in rows)
    assert rows[11]["assumed"] == "rounding_mode=None"


def test_integers_are_valid_indices(tracecost, backend, tmp_path):
    table, many = f32(3, 8), i64(500)
    pool = f32(2, 3, 2, 2), f32(2, 3, 4, 4), [2, 2], [2, 2], [0, 0], [1, 1], False, i64(2, 3, 2, 2)
    calls = {
        "embedding": args(table, many, -1, False, False),
        "embedding_dense_backward": args(f32(500, 8), many, 3, -1, False),
        "_embedding_bag": args(table, many, i64(7), False, 0, False, None, False, -1),
        "_embedding_bag_forward_only": args(table, many, i64(7), False, 1, False, None, True, -1),
        "index_select": args(f32(8, 3), -1, many),
        "index_add_": args(table, 0, many, f32(500, 8), 1),
        "gather": args(table, 0, i64(500, 8), False),
        "scatter_add_": args(table, 0, i64(500, 8), f32(500, 8)),
        "take": args(table, many),
        "nll_loss_forward": args(f32(500, 3), many, None, 1, -100),
        "max_pool2d_with_indices_backward": args(*pool),
        "remainder": args(many, many),
    }
    named = [(f"aten::{name}", recorded) for name, recorded in calls.items()]
    rows = replay(tracecost, tmp_path, named, *backend, *QUICK, "--streams", 2)
    assert [row["reason"] for row in rows] == [None] * len(calls)


def test_bad_ops_cost_only_their_rows(tracecost, backend, tmp_path):
    cases = [
        ("too large for memory", "relu", args(f32(10**6, 10**6))),
        ("too large for memory", "relu", args(f32(2**40, 2**40))),
        ("too large for memory", "ones", args([10**6, 10**6], 6, None, None, False)),
        ("bad shape", "relu", args(f32(-1))),
        ("refused by PyTorch", "mm", args(f32(2, 3), f32(4, 5))),
        ("no overload", "mm", args(f32(2, 3))),
        ("unknown op", "no_such_op", args(f32(2))),
        ("unknown type", "sum", args(f32(2), 99)),
        ("not recorded", "einsum", args(None, ("TensorList", [[2]]), None)),
        ("not a pure tensor op", "sym_constrain_range", args(1, 0, 2)),
        ("not a pure tensor op", "_linalg_check_errors", args(i64(2), None, False)),
    ]
    calls = [(f"aten::{name}", recorded) for _, name, recorded in cases]
    *bad, good = replay(tracecost, tmp_path, [*calls, ("aten::relu", args(f32(8)))], *backend)
    assert [row["reason"].split(":")[0] for row in bad] == [reason for reason, _, _ in cases]
    assert good["status"] == "replayed"


def test_an_op_that_runs_too_long_is_stopped(tracecost, tmp_path):
    require_replay_program(tracecost)
    calls = [("aten::matrix_exp", args(f32(6000, 6000))), ("aten::relu", args(f32(8)))]
    rows = replay(tracecost, tmp_path, calls, "--backend", "cpu", "--threads", 1, "--timeout", 2)
    assert [row["status"] for row in rows] == ["timed_out", "replayed"]


def test_a_real_training_step_replays(tracecost, testdata, tmp_path):
    require_replay_program(tracecost)
    trace, results = testdata / "compiled_cpu/trace.json.gz", tmp_path / "results.json"
    tracecost("replay", trace, "--backend", "cpu", "-o", results, *QUICK)
    rows = json.loads(results.read_text())["rows"]
    assert [row for row in rows if row["name"].startswith("aten::") and row["reason"]] == []
    report = tracecost.json("report", trace, "--replayed", results)
    total = sum(row["replayed_us"] or 0 for row in rows)
    assert report["totals"]["replayed_us"] == pytest.approx(total)


def test_a_gpu_trace_replays_on_the_cpu_or_says_that_it_needs_the_device(tracecost, corpus):
    require_replay_program(tracecost)
    trace = corpus / "traces/h100_bert_small.json.gz"
    rows = tracecost.json("replay", trace, "--backend", "cpu", "--all-ops", *QUICK)["rows"]
    assert {row["name"]: row["reason"].split(":")[0] for row in rows if row["reason"]} == {
        "aten::_flash_attention_forward": "device-only",
        "aten::_scaled_dot_product_flash_attention": "device-only",
    }


@pytest.mark.parametrize(
    "command", [["gemm"], ["grouped-gemm", "--experts", 4]], ids=lambda c: c[0]
)
def test_gemms_run_in_every_format(tracecost, backend, tmp_path, command):
    table = tmp_path / "gemm.csv"
    rows = tracecost.json("bench", *command, 128, 64, 256, *backend, *QUICK, "-o", table)["rows"]
    assert {"fp32", "bf16", "fp16"} <= {row["dtype"] for row in rows}
    assert [row["reason"] for row in rows] == [None] * len(rows)
    baseline = next(row["time_us"] for row in rows if row["dtype"] == "bf16")
    for row in rows:
        assert row["tflops"] == pytest.approx(2 * 128 * 64 * 256 / row["time_us"] / 1e6, rel=1e-3)
        assert row["speedup"] == pytest.approx(baseline / row["time_us"], rel=1e-3)
    assert len(tracecost.json("estimate", "--table", table, "--device", "b200")["rows"]) == len(
        rows
    )


# Every lookup is also checked against plain indexing before it is timed.
@pytest.mark.parametrize(
    ("flags", "stages"),
    [
        ("--dtype fp32,fp16,bf16,int8,int4,int2 --weighted --zipf 1.1", ["forward"]),
        ("--dtype fp32,int8,int2 --pooling mean", ["forward"]),
        ("--dtype fp16,int4 --pooling none --pipelined", ["prefetch", "lookup", "prefetch+lookup"]),
        ("--dtype fp32,fp16 --pooling mean --pass backward", ["backward"]),
        ("--dtype bf16 --weighted --pass forward-backward --streams 2", ["forward+backward"]),
        (
            "--dtype fp32 --pooling none --variable-batch 2,8",
            [f"full {stage}" for stage in ("forward", "backward", "forward+backward")]
            + [
                f"dedup {stage}" for stage in ("forward", "reindex", "backward", "forward+backward")
            ],
        ),
    ],
)
def test_embedding_modes(tracecost, backend, tmp_path, flags, stages):
    table = tmp_path / "embedding.csv"
    command = ["bench", "embedding", *SMALL_TABLES, *flags.split(), *backend, "-o", table]
    rows = tracecost.json(*command)["rows"]
    assert [(row["dtype"], row["name"], row["reason"]) for row in rows] == [
        (dtype, stage, None) for dtype in flags.split()[1].split(",") for stage in stages
    ]
    assert all(row["gbps"] > 0 for row in rows)
    header = next(csv.reader(table.open()))
    assert header == ["device", "op", "dtype", "rows", "cols", "bytes", "time_us", "source"]


def test_the_whole_loop(tracecost, backend, testdata, tmp_path):
    profile = tmp_path / "profile.json"
    tracecost("bench", "--calibrate", "-o", profile, "--budget", 15, *backend, *QUICK)
    report = tracecost.json("report", testdata / "compiled_cpu/trace.json.gz", "--device", profile)
    assert report["totals"]["estimate_us"] > 0
    gemm = ["bench", "gemm", 128, 128, 128, "--dtype", "fp32", "--device", profile]
    (row,) = tracecost.json(*gemm, *backend, *QUICK)["rows"]
    assert row["estimate_us"] > 0
    assert row["peak_share"] == pytest.approx(row["bound_us"] / row["time_us"], rel=1e-2)


def test_an_installed_copy_builds_its_program_once(tracecost, tmp_path):
    require_replay_program(tracecost)
    installed = installed_copy(tracecost, tmp_path)
    env = {**os.environ, "TRACECOST_PYTHON": sys.executable, "XDG_CACHE_HOME": str(tmp_path)}
    command = ["bench", "gemm", 8, 8, 8, "--dtype", "fp32", *QUICK]
    assert "Building tracecost-replay" in installed(*command, env=env, timeout=900).stderr
    assert "Building" not in installed(*command, env=env).stderr


def test_cuda_keeps_launch_delay_out_unless_the_op_waits(tracecost, cuda, tmp_path):
    calls = [("aten::relu", args(f32(256))), ("aten::_local_scalar_dense", args(f32()))]
    quick, waiting = replay(tracecost, tmp_path, calls, *cuda)
    assert quick["launch_excluded"]
    assert quick["median_us"] < quick["end_to_end_us"]
    assert 100 < quick["clock_mhz"] < 5000
    assert waiting["status"] == "replayed"
    assert not waiting["launch_excluded"]


def test_cuda_cannot_beat_memory_once_l2_is_flushed(tracecost, cuda, tmp_path):
    document = tracecost.json("bench", "gemm", 1, 2048, 1024, "--dtype", "fp16", *cuda)
    if document["device"] is None:
        pytest.skip("this GPU is not in the device table")
    assert document["rows"][0]["peak_share"] < 1


def test_cuda_refuses_a_gpu_that_is_not_there(tracecost, cuda):
    assert "no GPU 100" in tracecost("bench", "gemm", "--gpu", 100, status=2).stderr

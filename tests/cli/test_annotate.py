import contextlib
import csv
import gzip
import json
import os
import pty
import re
import resource
import signal
import subprocess
import time
from decimal import Decimal

import pytest
from synthetic import SyntheticTrace, inputs

GPU_CATEGORIES = {"kernel", "gpu_memcpy", "gpu_memset", "memcpy", "memset"}


def load(data):
    return json.loads(data, parse_float=Decimal)


def without_added_args(document):
    for event in document["traceEvents"]:
        for key in ("tracecost", "triton_code", "cpp_code"):
            event.get("args", {}).pop(key, None)
    return document


def gpu_events(document):
    return [e for e in document["traceEvents"] if e.get("cat", "").lower() in GPU_CATEGORIES]


def annotated(tracecost, *args):
    return json.loads(tracecost("annotate", *args, "-o", "-").stdout)


@pytest.fixture
def gemm(tmp_path):
    trace = SyntheticTrace()
    trace.op("nn.Module: Net_0", 90, 100, cat="python_function")
    trace.op("nn.Module: Linear_1", 95, 50, cat="python_function")
    trace.call("aten::mm", inputs([[512, 1024], [1024, 256]]), 100, "gemm", 30)
    trace.kernel("splitk", 150, 10, trace.launch(105))
    trace.kernel("early", 50, 5)
    return trace.save(tmp_path / "gemm.json")


@pytest.fixture
def sample(testdata):
    return testdata / "synthetic_gpu/trace.json.gz", testdata / "synthetic_gpu/output_code.log"


def test_the_op_and_its_kernels_get_the_whole_ops_figures(tracecost, gemm):
    added = {
        e["name"]: e["args"].get("tracecost") for e in annotated(tracecost, gemm)["traceEvents"]
    }
    figures = added["aten::mm"]
    assert added["gemm"] == added["splitk"] == figures
    assert figures["op"] == "aten::mm"
    assert figures["input_dims"] == [[512, 1024], [1024, 256]]
    assert figures["module"] == "Net_0/Linear_1"
    assert figures["measured_us"] == 30 + 10
    assert figures["flops"] == 2 * 512 * 1024 * 256
    assert figures["bytes"] == 2 * (512 * 1024 + 1024 * 256 + 512 * 256)
    assert figures["tflops"] == pytest.approx(figures["flops"] / 40e6)
    assert figures["gbps"] == pytest.approx(figures["bytes"] / 40e3)
    assert 0 < figures["bound_us"] < figures["estimate_us"] < 40
    assert set(added["early"]) == {"measured_us", "reason"}


def test_a_backward_op_belongs_to_the_module_of_its_forward_op(tracecost, tmp_path):
    trace = SyntheticTrace()
    for ts, module in ((100, "Norm_0"), (200, "Linear_0")):
        trace.op(f"nn.Module: {module}", ts, 50, cat="python_function")
        trace.op("aten::t", ts + 1, 5, {"Sequence number": 3, "Fwd thread id": 0})
    trace.op("TBackward0", 300, 50, {"Sequence number": 3, "Fwd thread id": 1})
    trace.call("aten::mm", {}, 310, "gemm", 5)
    [kernel] = gpu_events(annotated(tracecost, trace.save(tmp_path / "t.json")))
    assert kernel["args"]["tracecost"]["module"] == "Linear_0"


def test_the_summary_says_how_to_record_what_is_missing(tracecost, tmp_path):
    trace = SyntheticTrace()
    trace.call("triton_poi_fused_add_0", {}, 100, "triton_poi_fused_add_0", 30)
    trace.kernel("early", 50, 10)
    done = tracecost("annotate", trace.save(tmp_path / "t.json"))
    assert re.search(r"75(\.0)?% has an op", done.stderr)
    assert "record_shapes=True" in done.stderr
    assert "TORCH_LOGS=output_code" in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("name", "output"),
    [("a.json", "a.annotated.json"), ("a.pt.trace.json.gz", "a.pt.trace.annotated.json.gz")],
)
def test_the_output_lands_beside_the_input(tracecost, gemm, name, output):
    tracecost("annotate", gemm.rename(gemm.with_name(name)))
    assert {path.name for path in gemm.parent.iterdir()} == {name, output}


def test_all_forms_of_input_and_output_agree(tracecost, sample, tmp_path):
    trace, log = sample
    tracecost("annotate", trace, log, tmp_path / "plain.json")
    plain = (tmp_path / "plain.json").read_bytes()
    piped = tracecost("annotate", "-", "--log", log, input=trace.read_bytes(), text=False)
    assert piped.stdout == plain
    for name, tool in (("a.json.gz", "gzip"), ("a.json.zst", "zstd")):
        tracecost("annotate", trace, "--log", log, "-o", tmp_path / name, "--threads", 3)
        assert subprocess.check_output([tool, "-dc", tmp_path / name]) == plain
        assert tracecost("annotate", tmp_path / name, "-o", "-", text=False).stdout == plain


def test_code_repeats_as_asked(tracecost, sample):
    def sources(repetition):
        document = annotated(tracecost, sample[0], "--log", sample[1], "--code", repetition)
        return [
            e["args"]["triton_code"] for e in gpu_events(document) if "triton_code" in e["args"]
        ]

    every = sources("every")
    assert len(every) > len(set(every)) > 0
    assert sorted(sources("first")) == sorted(set(every))
    assert sources("none") == []


def test_no_input_is_overwritten(tracecost, gemm, tmp_path):
    log = tmp_path / "log.txt"
    log.write_text("a log\n")
    (tmp_path / "link.json").symlink_to(gemm)
    before = gemm.read_bytes()
    for output in (gemm, tmp_path / "link.json", log):
        done = tracecost("annotate", gemm, "--log", log, "-o", output, status=2)
        assert "overwrite the input" in done.stderr
    assert (gemm.read_bytes(), log.read_text()) == (before, "a log\n")


def test_a_failed_write_leaves_the_old_output_and_nothing_else(tracecost, sample, tmp_path):
    output = tmp_path / "out.json"
    output.write_text("old")

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    done = tracecost("annotate", sample[0], "-o", output, status=2, preexec_fn=fill_the_disk)
    assert f"{output}: cannot write" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    done = tracecost("annotate", sample[0], "-o", tmp_path / "absent/out.json", status=2)
    assert "absent/out.json: cannot write" in done.stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_nothing(tracecost, tmp_path, ending):
    command = [tracecost.path, "annotate", "-", "-o", tmp_path / "out.json"]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        # More than a pipe holds, so the program is under way once this returns.
        process.stdin.write(b"[" + b'{"ph": "i"},' * 100_000)
        process.send_signal(ending)
        # ThreadSanitizer holds a signal back until a read returns.
        with contextlib.suppress(BrokenPipeError):
            os.write(process.stdin.fileno(), b" ")
        assert process.wait(timeout=60) == -ending
    assert list(tmp_path.iterdir()) == []


def test_a_long_run_shows_progress_on_a_terminal(tracecost, tmp_path):
    screen, terminal = pty.openpty()
    command = [tracecost.path, "annotate", "-", "-o", tmp_path / "out.json"]
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=terminal, env=environment) as run:
        run.stdin.write(b"[" + b'{"ph": "i"},' * 100_000)
        time.sleep(0.2)
        run.communicate(b'{"ph": "i"}]')
    assert b"\r\x1b[Kreading" in os.read(screen, 4096)


def test_corpus_traces_keep_all_they_had_and_add_up(tracecost, corpus, corpus_trace, tmp_path):
    first, second = tmp_path / "first.json", tmp_path / "second.json"
    tracecost("annotate", corpus_trace, "-o", first, "--strict")
    tracecost("annotate", first, "-o", second)
    assert first.read_bytes() == second.read_bytes()

    document = load(first.read_bytes())
    events = gpu_events(document)
    attributed = sum(e["dur"] for e in events if "op" in e["args"]["tracecost"])
    name = str(corpus_trace.relative_to(corpus / "traces")).removesuffix(".json.gz")
    with open(corpus / "expected/totals.csv") as table:
        rows = {row["trace"]: row for row in csv.DictReader(table)}
    expected = rows.get(name, {"gpu_us": 0, "attributed_us": 0})
    assert float(sum(e["dur"] for e in events)) == pytest.approx(
        float(expected["gpu_us"]), abs=0.01
    )
    assert attributed >= float(expected["attributed_us"]) - 0.01
    assert without_added_args(document) == load(gzip.decompress(corpus_trace.read_bytes()))


def test_nothing_in_the_sample_is_counted_above_the_peak(tracecost, sample):
    document = annotated(tracecost, sample[0], "--log", sample[1])
    figures = [event["args"]["tracecost"] for event in gpu_events(document)]
    assert [one["op"] for one in figures if one["measured_us"] < one["bound_us"]] == []

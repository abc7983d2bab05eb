import json

import pytest
from synthetic import SyntheticTrace, inputs

# Made up, and put together here so that no scanner takes this file for a leak.
TOKEN = "hf_" + "x7Q" * 12
PASSWORD = "correct-horse"
PRIVATE = [TOKEN, PASSWORD, "alice", "Bob", "Builder", "node17", "moonshot", "4815162"]


@pytest.fixture
def leaky(tmp_path):
    trace = SyntheticTrace(
        host_name="node17.example.com",
        traceName="/scratch/node17_123.pt.trace.json",
        record_shapes=1,
        metadata={"env": {"HF_TOKEN": TOKEN, "DB_PASSWORD": PASSWORD, "SLURM_JOB_ID": "4815162"}},
        job={"job_name": "moonshot"},
        distributedInfo={"rank": 1, "host": "node17", "pg_config": [{"pg_desc": "on node17"}]},
    )
    trace.events.append({"ph": "M", "name": "process_name", "args": {"name": "python@node17"}})
    trace.annotation("ProfilerStep#3", 0, 100)
    trace.annotation(f"fetch https://me:{PASSWORD}@example.com/moonshot-4815162", 1, 1)
    trace.annotation("secret_sauce", 2, 50, args={"env": {"A": TOKEN}, "note": f"key {TOKEN}"})
    trace.add("python_function", "/home/alice/src/model.py(7): mystery", 3, 40)
    trace.add("python_function", "C:\\Users\\Bob Builder\\a.py(1): f", 4, 1)
    trace.add("python_function", "/scratch/alice/b.py(1): malice", 5, 1)
    trace.add("python_function", "nn.Module: Enigma_2", 6, 30)
    gemm = inputs([[64, 32], [32, 16]]) | {"kernel_file": "/tmp/torchinductor_alice/ab/c.py"}
    trace.call("aten::mm", gemm, 10, "gemm", 9)
    return trace.save(tmp_path / "trace.json")


def figures(report):
    return [report[section] for section in ("device", "totals", "timeline", "rows")]


def test_nothing_private_is_left_or_printed(tracecost, leaky):
    done = tracecost("redact", leaky, "-o", "-")
    for word in PRIVATE:
        assert word not in (done.stdout + done.stderr).replace("malice", "")
    for listed in ("host_name", "metadata", "distributedInfo.host", "home director", "credential"):
        assert listed in done.stderr
    document = json.loads(done.stdout)
    kept = "schemaVersion deviceProperties record_shapes distributedInfo traceEvents"
    assert list(document) == kept.split()
    names = [event["name"] for event in document["traceEvents"]]
    assert "/home/user/src/model.py(7): mystery" in names
    assert "/scratch/redacted/b.py(1): malice" in names


@pytest.mark.parametrize(
    "metadata",
    [
        {"env": ["LANG=C", "USER=x4815162"]},
        {"env": "LANG=C\nHOSTNAME=x4815162.example.com"},
        {"job": {"name": "x4815162"}},
        {"job_id": 4815162},
        {"traceName": "/logs/x4815162_77.1700000000.pt.trace.json"},
    ],
)
def test_a_name_is_learnt_from_any_form_of_metadata(tracecost, tmp_path, metadata):
    trace = SyntheticTrace(**metadata)
    trace.annotation("run 4815162" if "job_id" in metadata else "run x4815162", 1, 1)
    trace.events.append({"ph": "C", "name": "cpu", "ts": 1, "args": {"user": 0.5}})
    text = tracecost("redact", trace.save(tmp_path / "trace.json"), "-o", "-").stdout
    annotation, counter = json.loads(text)["traceEvents"]
    assert (annotation["name"], counter["args"]) == ("run redacted", {"user": 0.5})


@pytest.mark.parametrize("flags", [[], ["--names"]])
def test_figures_stay_the_same(tracecost, leaky, tmp_path, flags):
    tracecost("redact", leaky, "-o", tmp_path / "out.json.gz", *flags)
    before, after = (tracecost.json("report", path) for path in (leaky, tmp_path / "out.json.gz"))
    assert figures(after) == figures(before)


def test_redacting_twice_changes_nothing_more(tracecost, leaky):
    once = tracecost("redact", leaky, "-o", "-").stdout
    twice = tracecost("redact", "-", "-o", "-", input=once)
    assert twice.stdout == once
    assert "nothing" in twice.stderr


def test_names_are_hashed_alike_wherever_they_stand(tracecost, leaky, tmp_path):
    tracecost("annotate", leaky, "--tracks", "-o", tmp_path / "annotated.json")
    text = tracecost("redact", tmp_path / "annotated.json", "--names", "-o", "-").stdout
    for word in ("Enigma", "mystery", "model.py", "secret_sauce"):
        assert word not in text
    events = json.loads(text)["traceEvents"]
    names = [event["name"] for event in events]
    assert {"ProfilerStep#3", "aten::mm", "gemm"} <= set(names)
    module = events[names.index("gemm")]["args"]["tracecost"]["module"]
    assert module.endswith("_2") and f"nn.Module: {module}" in names
    assert module not in tracecost("redact", leaky, "--names", "--salt", "s", "-o", "-").stdout


def test_names_leave_the_comments_of_kernel_source(tracecost, tmp_path):
    code = (
        "# kernel path: /tmp/torchinductor_alice/ab/c.py\n"
        "# Topologically Sorted Source Nodes: [enigma], Original ATen: [aten.add]\n"
        "# Source node to ATen node mapping:\n#   enigma => add\n"
        "# Graph fragment:\n#   %add : call_function(%enigma)\ndef triton_(): pass\n"
    )
    trace = SyntheticTrace()
    trace.kernel("triton_", 1, 1, args={"triton_code": code})
    text = tracecost("redact", trace.save(tmp_path / "trace.json"), "--names", "-o", "-").stdout
    assert json.loads(text)["traceEvents"][0]["args"]["triton_code"] == (
        "# kernel path: /tmp/torchinductor_user/ab/c.py\n"
        "# Source Nodes: [], Original ATen: [aten.add]\ndef triton_(): pass\n"
    )


def test_a_user_named_like_an_op_does_not_change_the_estimate(tracecost, tmp_path):
    trace = SyntheticTrace(user="float", job_name="addmm")
    trace.call("aten::addmm", inputs([[16], [64, 32], [32, 16]], 3 * ["float"]), 10, "gemm", 9)
    path = trace.save(tmp_path / "trace.json")
    assert json.loads(tracecost("redact", path, "-o", "-").stdout)["traceEvents"] == trace.events


@pytest.mark.parametrize("output", ["out.json", "out.pftrace"])
def test_annotate_warns_of_credentials_without_printing_them(tracecost, leaky, tmp_path, output):
    warnings = tracecost("annotate", leaky, "-o", tmp_path / output).stderr
    assert "metadata.env.HF_TOKEN" in warnings and "tracecost redact" in warnings
    assert TOKEN not in warnings and PASSWORD not in warnings


def test_everyday_settings_are_no_credentials(tracecost, tmp_path):
    settings = {
        "TOKENIZERS_PARALLELISM": "false",
        "max_tokens": "100000",
        "pad_token": "<|endoftext|>",
        "SSH_PRIVATE_KEY": "/etc/keys/id",
        "index": "https://example.com:8080/a@b",
    }
    path = SyntheticTrace(settings=settings).save(tmp_path / "trace.json")
    assert "credential" not in tracecost("annotate", path, "-o", tmp_path / "out.json").stderr


def test_corpus_figures_stay_the_same(tracecost, corpus_trace, tmp_path):
    tracecost("redact", corpus_trace, "--names", "-o", tmp_path / "out.json.zst")
    before, after = (
        tracecost.json("report", path, "--by", "kernel")
        for path in (corpus_trace, tmp_path / "out.json.zst")
    )
    assert figures(after) == figures(before)

import gzip
import json
import pickle
import random
import re
import subprocess
from decimal import Decimal

import pytest
from synthetic import SyntheticTrace, inputs


@pytest.fixture(scope="module")
def clean(testdata):
    return gzip.decompress((testdata / "synthetic_gpu/trace.json.gz").read_bytes()).decode()


def report_of(tracecost, tmp_path, data, *flags):
    path = tmp_path / "trace.bin"
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return tracecost.json("report", path, *flags)


def with_events(text, change):
    document = json.loads(text)
    document["traceEvents"] = change(document["traceEvents"])
    return json.dumps(document)


def shuffled(events):
    return random.Random(1).sample(events, len(events))


def as_pairs(events, named_ends=True):
    edges = []
    for event in events:
        if event["ph"] != "X":
            edges.append(event)
            continue
        end = {"ph": "E", "pid": event["pid"], "tid": event["tid"]}
        end["ts"] = str(Decimal(str(event["ts"])) + Decimal(str(event.pop("dur"))))
        edges += [{**event, "ph": "B"}, {**end, "name": event["name"]} if named_ends else end]
    return edges


def with_numbers(text, keys, spell):
    return re.sub(rf'"({keys})": ?([\d.]+)', lambda m: f'"{m[1]}": {spell(m[2])}', text)


def in_two_members(text):
    return gzip.compress(text[:999].encode()) + gzip.compress(text[999:].encode())


SAVED_FORMS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "gzipped utf-16": lambda text: gzip.compress(text.encode("utf-16")),
    "one line": lambda text: json.dumps(json.loads(text), separators=(",", ":")),
    "tabs and sorted keys": lambda text: json.dumps(json.loads(text), indent="\t", sort_keys=True),
    "shuffled": lambda text: with_events(text, shuffled),
    "quoted": lambda text: with_numbers(
        text, "ts|dur|pid|tid|correlation|External id", '"{}"'.format
    ),
    "exponents": lambda text: with_numbers(text, "ts|dur|correlation", "{}e0".format),
    "pairs": lambda text: with_events(text, as_pairs),
    "pairs without names": lambda text: with_events(text, lambda events: as_pairs(events, False)),
    "shuffled pairs": lambda text: with_events(text, lambda events: shuffled(as_pairs(events))),
    "two gzip members": in_two_members,
    "gzipped twice": lambda text: gzip.compress(gzip.compress(text.encode())),
    "zstd": lambda text: subprocess.check_output(["zstd", "-c"], input=text.encode()),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_trace_saved_another_way_gives_the_same_report(tracecost, tmp_path, clean, form):
    expected = report_of(tracecost, tmp_path, clean)
    assert report_of(tracecost, tmp_path, SAVED_FORMS[form](clean), "--strict") == expected
    output = tracecost("annotate", tmp_path / "trace.bin", "-o", "-", text=False).stdout
    assert output.startswith(b"{")
    assert json.loads(output.decode())["traceEvents"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_cut_off_trace_says_so(tracecost, tmp_path, clean, pack):
    data = pack(clean.encode())
    report = report_of(tracecost, tmp_path, data[: len(data) * 9 // 10])
    assert "cut off" in report["warnings"][0]
    assert report["totals"]["gpu_us"] > 0
    assert "cut off" in tracecost("report", tmp_path / "trace.bin", "--strict", status=2).stderr


def test_a_cut_before_the_kernels_is_not_blamed_on_the_profilers_options(tracecost, tmp_path):
    trace = SyntheticTrace()
    trace.call("aten::relu", inputs([[1024]]), 100, "relu", 20)
    text = json.dumps(trace.document())
    warnings = report_of(tracecost, tmp_path, text[: text.index('"kernel"')])["warnings"]
    assert "they come last in the file" in " ".join(warnings)


def refusal_of(tracecost, tmp_path, data):
    path = tmp_path / "trace.json"
    path.write_bytes(data)
    message = tracecost("annotate", path, status=2).stderr
    assert str(path) in message
    assert list(tmp_path.iterdir()) == [path]
    return message


def test_a_failed_checksum_is_an_error(tracecost, tmp_path, clean):
    data = bytearray(gzip.compress(clean.encode()))
    data[-6] ^= 1
    assert "checksum" in refusal_of(tracecost, tmp_path, data)


OTHER_FILES = {
    "empty": b"",
    "execution trace": b'{"schema": "1.1.0-chakra.0.0.4", "pid": 1, "nodes": [{"id": 2}]}',
    "memory snapshot": pickle.dumps({"segments": [], "device_traces": []}),
    "Nsight": b"NVIDIA Tegra Profiler Report 2024.5\n\0\0\0",
    "SQLite": b"SQLite format 3\0",
    "protobuf": b"\n\x10\x1a\x0e\x08\x01\x10\x02\x00\x00\x03" * 9,
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
    "HTML": b"\n\n<!DOCTYPE html><html>",
    "inductor log": b"[rank0]:V0101 torch/_inductor/graph.py:1 [__output_code] Output code:\n",
    "no `traceEvents`": b'{"model": "gpt"}',
    "not trace events": b'[{"loss": 1}, {"loss": 2}]',
}


@pytest.mark.parametrize("kind", OTHER_FILES)
def test_another_kind_of_file_is_named(tracecost, tmp_path, kind):
    assert kind in refusal_of(tracecost, tmp_path, OTHER_FILES[kind])


def test_a_decompression_bomb_is_refused(tracecost, tmp_path):
    spaces = subprocess.check_output(["zstd", "-c"], input=b'{"ph":"i"},' * 1_000_000)
    start = subprocess.check_output(["zstd", "-c"], input=b"[")
    assert "expands more than" in refusal_of(tracecost, tmp_path, start + spaces * 1000)


def test_odd_events_are_flagged_and_leave_the_totals_alone(tracecost, tmp_path):
    trace = SyntheticTrace()
    for ts in (5e9, 5e9 + 100):
        trace.call("aten::relu", inputs([[1024]]), ts, "relu", 20)
    expected = report_of(tracecost, tmp_path, json.dumps(trace.document()))
    trace.kernel("at zero", 0, 0)
    trace.kernel("negative", 5e9 + 50, -7)
    trace.kernel("wrapped", 5e9 + 60, 2**64 / 1000)
    del trace.kernel("uncategorised", 5e9 + 70, 9)["cat"]
    report = report_of(tracecost, tmp_path, json.dumps(trace.document()))
    assert report["totals"]["gpu_us"] == 40
    assert report["timeline"] == expected["timeline"]
    for flag in ("time zero", "2 events with a negative", "no category"):
        assert any(flag in warning for warning in report["warnings"])

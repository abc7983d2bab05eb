"""What can be checked of .pftrace files and extra tracks without Perfetto."""

import json
import zlib

import pytest
from synthetic import SyntheticTrace, inputs


@pytest.fixture
def sample(testdata):
    folder = testdata / "synthetic_gpu"
    return [folder / "trace.json.gz", "--log", folder / "output_code.log"]


def contents(data):
    """The payloads of a run of length-delimited protobuf fields."""
    at = 0

    def varint():
        nonlocal at
        value = shift = 0
        while True:
            value |= (data[at] & 0x7F) << shift
            at, shift = at + 1, shift + 7
            if data[at - 1] < 0x80:
                return value

    while at < len(data):
        assert varint() & 7 == 2
        size = varint()
        yield data[at : at + size]
        at += size


def inflated(path):
    packets = list(contents(path.read_bytes()))
    assert max(map(len, packets)) < 512 * 1024
    return b"".join(zlib.decompress(block) for packet in packets for block in contents(packet))


def test_a_source_is_stored_once(tracecost, sample, tmp_path):
    events = json.loads(tracecost("annotate", *sample, "-o", "-").stdout)["traceEvents"]
    sources = [e["args"]["triton_code"] for e in events if "triton_code" in e.get("args", {})]
    assert len(sources) > len(set(sources))
    tracecost("annotate", *sample, "-o", tmp_path / "out.pftrace")
    packets = inflated(tmp_path / "out.pftrace")
    assert {packets.count(source.encode()) for source in sources} == {1}


def test_a_pftrace_does_not_depend_on_threads(tracecost, tmp_path):
    trace = SyntheticTrace()
    for call in range(8000):
        trace.call("aten::mm", inputs([[call % 97 + 1, 8], [8, 8]]), 9 * call, f"k{call // 7}", 20)
    path = trace.save(tmp_path / "trace.json")
    for threads in (1, 5):
        tracecost("annotate", path, "--threads", threads, "-o", tmp_path / f"{threads}.pftrace")
    assert (tmp_path / "1.pftrace").read_bytes() == (tmp_path / "5.pftrace").read_bytes()
    assert b"k1142" in inflated(tmp_path / "5.pftrace")


def test_tracks_only_add_events_and_are_replaced_the_second_time(tracecost, sample):
    plain = json.loads(tracecost("annotate", *sample, "-o", "-").stdout)["traceEvents"]
    once = tracecost("annotate", *sample, "--tracks", "-o", "-").stdout
    events = json.loads(once)["traceEvents"]
    assert events[: len(plain)] == plain
    assert {event["cat"] for event in events[len(plain) :]} == {"tracecost"}
    for flags in (["--tracks"], []):
        assert tracecost("annotate", "-", *flags, "-o", "-", input=once).stdout == once


def test_tracks_change_neither_the_report_nor_the_pftrace(tracecost, sample, tmp_path):
    tracked = [tmp_path / "tracked.json", *sample[1:]]
    tracecost("annotate", *sample, "--tracks", "-o", tracked[0])
    assert tracecost.json("report", *tracked)["rows"] == tracecost.json("report", *sample)["rows"]
    for name, trace in (("a.pftrace", sample), ("b.pftrace", tracked)):
        tracecost("annotate", *trace, "-o", tmp_path / name)
    assert inflated(tmp_path / "a.pftrace") == inflated(tmp_path / "b.pftrace")


def test_no_tracks(tracecost, sample, tmp_path):
    for flags, has_tracks in (([], True), (["--no-tracks"], False)):
        tracecost("annotate", *sample, *flags, "-o", tmp_path / "out.pftrace")
        assert (b"achieved TFLOP/s" in inflated(tmp_path / "out.pftrace")) == has_tracks

"""What the real Perfetto makes of annotated traces."""

import json
import random
import re
from pathlib import Path

import pytest
from synthetic import SyntheticTrace, inputs

pytestmark = pytest.mark.slow

OWN = "coalesce(category, '') != 'tracecost'"
KERNEL_TIME = "select count(*), total(dur) from slice where lower(category) = 'kernel'"
ARROWS = """select tail.name, head.name from flow
    join slice tail on tail.id = slice_out join slice head on head.id = slice_in order by 1, 2"""


@pytest.fixture
def show(tracecost, perfetto, tmp_path):
    """Annotates a trace, and reads the result into Perfetto, which must find no fault."""

    def run(trace, *flags, output="out.pftrace"):
        path = trace if isinstance(trace, Path) else trace.save(tmp_path / "trace.json")
        done = tracecost("annotate", path, "-o", tmp_path / output, *flags)
        perfetto.read(tmp_path / output)
        assert perfetto.import_errors() == {}
        return done

    return run


def flow(trace, phase, at, number=1, cat="ac2g", **fields):
    place = {key: at[key] for key in ("pid", "tid", "ts")}
    binding = {"bp": "e"} if phase == "f" else {}
    trace.events.append({"ph": phase, "id": number, "cat": cat, "name": cat} | place | binding)
    trace.events[-1].update(fields)


def args_of(perfetto, where):
    sql = f"select key, display_value from slice join args using (arg_set_id) where {where}"
    return {
        key.removeprefix("debug.").removeprefix("args."): value
        for key, value in perfetto.query(sql)
        if key.startswith(("debug.", "args."))
    }


def census(perfetto, prefix):
    kernels, kernel_ns = perfetto.query(KERNEL_TIME)[0]
    with_op = f"extract_arg(arg_set_id, '{prefix}.tracecost.op') is not null"
    return {
        "slices": perfetto.value(f"select count(*) from slice where {OWN}"),
        "flows": perfetto.value("select count(*) from flow"),
        "kernels": kernels,
        "kernel_ns": kernel_ns,
        "with_op": perfetto.value(
            f"select count(*) from slice where lower(category) = 'kernel' and {with_op}"
        ),
        "errors": perfetto.import_errors(),
    }


def test_corpus_in_both_formats(tracecost, perfetto, corpus_trace, tmp_path):
    for name in ("out.json", "out.pftrace"):
        tracecost("annotate", corpus_trace, "-o", tmp_path / name)
    perfetto.read(tmp_path / "out.json")
    annotated = census(perfetto, "args")
    perfetto.read(tmp_path / "out.pftrace")
    native = census(perfetto, "debug")

    assert native["errors"] == {}
    for figure in ("slices", "flows", "kernels", "with_op"):
        assert native[figure] >= annotated[figure], figure
    # Perfetto drops some overlapping kernels from JSON, so the truth is the report's.
    rows = tracecost.json("report", corpus_trace, "--by", "kernel")
    gpu = "lower(category) in ('kernel', 'gpu_memcpy', 'gpu_memset', 'memcpy', 'memset')"
    gpu_ns = perfetto.value(f"select total(dur) from slice where {gpu}")
    assert gpu_ns == pytest.approx(1000 * rows["totals"]["gpu_us"], abs=1)
    if native["kernels"] == annotated["kernels"]:
        assert native["kernel_ns"] == pytest.approx(annotated["kernel_ns"], abs=native["kernels"])
    assert (annotated["with_op"] > 0) == (rows["totals"]["attributed_us"] > 0)

    if annotated["errors"]:
        perfetto.read(corpus_trace)
        assert annotated["errors"] == perfetto.import_errors()
    (tmp_path / "out.json").unlink()


def test_a_kernel_shows_the_same_args_in_both_formats(show, perfetto, testdata):
    sample = testdata / "synthetic_gpu"
    first = "ts = (select min(ts) from slice where category = 'kernel' and name glob 'triton_*')"
    shown = []
    for output in ("out.json", "out.pftrace"):
        show(sample / "trace.json.gz", "--log", sample / "output_code.log", output=output)
        shown.append(args_of(perfetto, f"category = 'kernel' and {first}"))
    # Version 52 leaves the escapes of JSON strings unresolved.
    source = shown[0].pop("triton_code").encode().decode("unicode_escape")
    assert "@triton.jit\n" in source and source == shown[1]["triton_code"]
    dims = json.loads(shown[1]["tracecost.input_dims"])
    assert str(dims[0][0]) == shown[0]["tracecost.input_dims[0][0]"]
    others = {key: value for key, value in shown[0].items() if ".input_" not in key}
    assert others.items() <= shown[1].items()


def test_args_keep_their_types(show, perfetto):
    trace = SyntheticTrace()
    args = {"int": -3, "huge": 2**64 - 1, "real": 0.25, "yes": True, "text": 'é"\n', "": ""}
    args |= {"dims": [[], [2, 3], "a,  b"], "grid": [4, 5], "in": {"ner": {"most": 1}}}
    trace.add("cpu_op", "a", 10, 5, args)
    show(trace)
    sql = "select key, value_type, coalesce(int_value, real_value, string_value) from args"
    assert sorted(perfetto.query(f"{sql} where key glob 'debug.?*'")) == [
        ["debug.dims", "string", '[[], [2, 3], "a,  b"]'],
        ["debug.grid[0]", "int", 4],
        ["debug.grid[1]", "int", 5],
        ["debug.huge", "uint", -1],
        ["debug.in.ner.most", "int", 1],
        ["debug.int", "int", -3],
        ["debug.real", "real", 0.25],
        ["debug.text", "string", 'é"\n'],
        ["debug.yes", "bool", 1],
    ]


def test_random_overlaps_and_ties_keep_every_slice_whole(show, perfetto):
    draw = random.Random(7)
    trace = SyntheticTrace()
    for number in range(3000):
        trace.kernel(f"k{number}", 100 + draw.randrange(300), draw.choice([0, 1, 2, 5, 40]))
    for depth in range(600):
        trace.add("python_function", f"f{depth}", 1000, 700 - depth)
    draw.shuffle(trace.events)
    show(trace)
    assert sorted(perfetto.query(f"select name, ts, dur from slice where {OWN}")) == sorted(
        [event["name"], 1000 * event["ts"], 1000 * event["dur"]] for event in trace.events
    )


def test_a_parent_written_after_its_child_still_holds_it(show, perfetto):
    trace = SyntheticTrace()
    for name, start, length in (("child", 10, 2), ("next", 20, 1), ("parent", 10, 10)):
        trace.op(name, start, length)
    show(trace)
    depths = perfetto.query("select name, depth from slice order by name")
    assert depths == [["child", 1], ["next", 0], ["parent", 0]]
    assert perfetto.value("select count(distinct track_id) from slice") == 1


def test_arrows_join_the_right_slices(show, perfetto):
    trace = SyntheticTrace()
    graph = trace.launch(10, "graph")
    flow(trace, "s", graph)
    for name, length in (("long", 9), ("short", 2)):
        flow(trace, "f", trace.kernel(name, 20, length, graph))
    forward = trace.op("forward", 30, 5)
    flow(trace, "s", forward, cat="fwdbwd")
    trace.op("inside", 30, 1)
    flow(trace, "f", trace.op("backward", 50, 5, tid=101), cat="fwdbwd")
    late = trace.launch(61, "late")
    flow(trace, "s", late, 2)
    flow(trace, "f", trace.kernel("skewed", 60, 5, late), 2)
    flow(trace, "f", trace.launch(70, "no start"), 3)
    flow(trace, "s", trace.op("around", 80, 5), 4, cat="mid", ts=82)
    flow(trace, "f", trace.op("after", 95, 5), 4, cat="mid", ts=90)
    del trace.events[-1]["bp"]
    trace.op("out", 110, 1).update(bind_id="0x9", flow_out=True)
    trace.op("in", 120, 1).update(bind_id="0x9", flow_in=True)
    show(trace)
    assert perfetto.query(ARROWS) == [
        ["forward", "backward"],
        ["graph", "long"],
        ["graph", "short"],
        ["mid", "after"],
        ["out", "in"],
        ["skewed", "late"],  # Perfetto draws every arrow forward in time.
    ]


def test_tracks_keep_their_names(show, perfetto):
    trace = SyntheticTrace()
    places = [
        (0, 0),
        (1, 0),
        (2, 0),
        (0, 7),
        (1, 7),
        (7, 7),
        (0, -1),
        (-1, 0),
        (2, "stream 7"),
        ("Spans", "a"),
    ]
    for pid, tid in places:
        trace.add("other", f"{pid}/{tid}", 10, 5, pid=pid, tid=tid)
        for what, name in (("process_name", f"p{pid}"), ("thread_name", f"t{pid}/{tid}")):
            trace.events.append(
                {"ph": "M", "name": what, "pid": pid, "tid": tid, "args": {"name": name}}
            )
    show(trace)
    sql = """select slice.name, process.name, thread.name from slice
        join thread_track on thread_track.id = track_id
        join thread using (utid) join process using (upid)"""
    assert sorted(perfetto.query(sql)) == sorted(
        [f"{pid}/{tid}", f"p{pid}", f"t{pid}/{tid}"] for pid, tid in places
    )


def test_every_phase_is_kept_or_counted(show, perfetto):
    trace = SyntheticTrace()
    trace.op("whole", 12, 20)
    for phase, ts, fields in [
        ("B", 10, {}),
        ("E", 15, {}),
        ("E", 16, {}),
        ("b", -5, {"id": 1}),
        ("e", 25, {"id": 1}),
        ("i", 40, {"s": "g"}),
        ("i", 41, {"s": "p"}),
        ("i", 42, {"s": "t"}),
        ("C", 50, {"args": {"used": 3, "free": "4.5"}}),
        ("O", 60, {"id": 2}),
    ]:
        event = {"ph": phase, "cat": "c", "name": phase, "pid": 100, "tid": 100, "ts": ts}
        trace.events.append(event | fields)
    done = show(trace)
    assert "1 event" in done.stderr and "before time zero" in done.stderr
    assert perfetto.query("select name, ts / 1000 - 5, dur / 1000 from slice order by ts") == [
        ["b", -5, 30],
        ["B", 10, 5],
        ["whole", 12, 20],
        *(["i", ts, 0] for ts in (40, 41, 42)),
    ]
    counters = "select name, value from counter join counter_track t on t.id = track_id order by 1"
    assert perfetto.query(counters) == [["C free", 4.5], ["C used", 3]]


@pytest.mark.parametrize("output", ["out.pftrace", "out.json"])
def test_extra_tracks_agree_with_the_report(show, perfetto, tracecost, tmp_path, output):
    trace = SyntheticTrace()
    gemm = inputs([[4096, 2048], [2048, 1024]])
    trace.call("aten::mm", gemm, 100, "gemm", 1000, gpu_ts=200)
    trace.call("aten::mm", gemm, 120, "gemm", 2000, gpu_ts=700, stream=8)
    show(trace, "--tracks", output=output)

    def counter(name):
        sql = f"""select ts / 1000, value from counter join counter_track t on t.id = track_id
            where name = '{name}' order by ts"""
        return [number for row in perfetto.query(sql) for number in row]

    rate = 2 * 4096 * 2048 * 1024 / 1000e-6 / 1e12
    expected = [200, rate, 700, 1.5 * rate, 1200, 0.5 * rate, 2700, 0]
    assert counter("achieved TFLOP/s") == pytest.approx(expected, abs=0.002)
    rate = 2 * (4096 * 2048 + 2048 * 1024 + 4096 * 1024) / 1000e-6 / 1e9
    assert counter("achieved GB/s")[1] == pytest.approx(rate, abs=0.001)
    assert counter("launch queue depth") == [102, 1, 122, 2, 200, 1, 700, 0]

    report = tracecost.json("report", tmp_path / "trace.json")
    excess = "from slice where category = 'tracecost' and name = 'excess'"
    assert perfetto.query(f"select ts + dur {excess} order by 1") == [[1200_000], [2700_000]]
    excess_us = perfetto.value(f"select total(dur) / 1000 {excess}")
    assert excess_us == pytest.approx(report["rows"][0]["excess_us"], abs=0.01)


def test_findings_are_drawn_with_their_savings(show, perfetto, tracecost, testdata):
    sample = testdata / "synthetic_gpu/trace.json.gz"
    show(sample)
    drawn = perfetto.query(
        """select extract_arg(arg_set_id, 'debug.kind') as kind,
                  total(extract_arg(arg_set_id, 'debug.saving_us'))
           from slice where category = 'tracecost' and kind is not null group by 1"""
    )
    findings = tracecost.json("report", sample)["findings"]
    assert findings
    assert dict(drawn) == pytest.approx({f["kind"]: f["saving_us"] for f in findings}, abs=0.1)


def test_the_documented_queries_find_something(show, perfetto, testdata):
    sample = testdata / "synthetic_gpu"
    show(sample / "trace.json.gz", "--log", sample / "output_code.log")
    page = (testdata.parent / "docs/perfetto-queries.md").read_text()
    queries = re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
    assert queries
    for sql in queries:
        rows = perfetto.query(sql)
        assert rows and None not in rows[0], f"{sql}\n{json.dumps(rows[:1])}"

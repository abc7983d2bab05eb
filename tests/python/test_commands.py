import gzip
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tracecost as package
from synthetic import SyntheticTrace, inputs


def gemm_trace(path, duration, name="aten::mm"):
    trace = SyntheticTrace()
    trace.call(name, inputs([[512, 256], [256, 128]]), 1000, "gemm", duration)
    return trace.save(path)


def test_importing_needs_no_other_package():
    code = "import sys, tracecost; print({'torch', 'pandas', 'numpy'} & set(sys.modules))"
    folder = Path(package.__file__).parent.parent
    assert subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True) == "set()\n"


def test_version_is_the_programs(tracecost):
    assert tracecost("--version").stdout == f"tracecost {package.__version__}\n"


def test_annotate_writes_where_the_program_would(tracecost, sample, tmp_path):
    log = sample.with_name("output_code.log")
    trace = shutil.copy(sample, tmp_path / "run.pt.trace.json.gz")
    tracecost("annotate", trace, "--log", log)
    by_program = tmp_path / "run.pt.trace.annotated.json.gz"
    wanted = gzip.decompress(by_program.read_bytes())
    assert b"triton_code" in wanted
    by_program.unlink()

    assert package.annotate(trace, log=[log, str(log)], threads=1) == by_program
    assert gzip.decompress(by_program.read_bytes()) == wanted
    package.update_triton_kernels_in_prof_chome_trace_with_torch_logs(
        perf_trace_file=str(trace),
        torch_logs_file=str(log),
        modified_perf_trace_file=str(tmp_path / "out.json"),
    )
    assert (tmp_path / "out.json").read_bytes() == wanted


def test_report_is_the_programs_json(tracecost, sample):
    result = package.report(sample, by="kernel", device="h200")
    assert result == tracecost.json("report", sample, "--by", "kernel", "--device", "h200")
    assert result.to_pandas()["measured_us"].sum() == pytest.approx(result.totals["gpu_us"])
    assert len(result.to_pandas("findings")) == len(result["findings"])
    assert pickle.loads(pickle.dumps(result)).rows == result.rows


def test_a_traces_text_stays_text(tmp_path):
    result = package.report(gemm_trace(tmp_path / "t.json", 5, name="<b>\x1b[0m"))
    assert "&lt;b&gt;" in result._repr_html_() and "<b>" not in result._repr_html_()
    assert "<b>\\x1b[0m" in repr(result)


def test_an_empty_result_shows(tmp_path):
    result = package.Result({"rows": []})
    assert repr(result) == "" and "<table>" in result._repr_html_() and result.to_pandas().empty


def test_a_failed_gate_is_a_result(tmp_path):
    base, new = gemm_trace(tmp_path / "base.json", 100), gemm_trace(tmp_path / "new.json", 150)
    result = package.diff(base, new, fail_above=10)
    assert not result.passed and result.rows[0]["delta_us"] == 50
    assert package.diff(base, new, fail_above=60).passed


def test_estimate():
    result = package.estimate("gemm", 512, 256, 128, dtype="bf16", device="h100-sxm")
    assert result.rows[0]["flops"] == 2 * 512 * 256 * 128


def test_batch_returns_the_summary(tmp_path):
    traces = [gemm_trace(tmp_path / f"rank-{rank}.json", 10 + rank) for rank in range(2)]
    result = package.batch(traces, tmp_path / "out")
    assert result.to_pandas("traces")["gpu_us"].tolist() == [10, 11]
    assert result.rows == json.loads((tmp_path / "out/summary.json").read_text())["rows"]


def test_a_path_is_never_a_flag(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gemm_trace(tmp_path / "--a $b.json", 5)
    assert package.report("--a $b.json").totals["gpu_us"] == 5
    assert package.annotate("--a $b.json", output="-").read_text().startswith("{")


def test_errors_and_warnings_have_the_programs_message(sample, tmp_path, monkeypatch):
    with pytest.raises(package.TracecostError, match=r"^absent\.json: "):
        package.report("absent.json")
    with pytest.raises(package.TracecostError, match="--no-such-flag"):
        package.report(sample, no_such_flag=True)
    (tmp_path / "empty.log").touch()
    with pytest.warns(package.TracecostWarning, match="holds no inductor kernel"):
        package.annotate(sample, tmp_path / "empty.log", tmp_path / "out.json")
    monkeypatch.setenv("TRACECOST_PROGRAM", str(tmp_path / "absent"))
    with pytest.raises(package.TracecostError, match="cannot run"):
        package.report(sample)

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import tracecost as package

pytestmark = pytest.mark.slow

COMPILED_JOB = """
import sys, torch, tracecost
from torch._dynamo.utils import counters

handler = tracecost.trace_handler(sys.argv[1])
model = torch.compile(torch.nn.Sequential(torch.nn.Linear(8, 16), torch.nn.GELU()))
for run in ("cold", "warm"):
    model(torch.ones(4, 8)).sum().backward()
    with torch.profiler.profile(record_shapes=True, on_trace_ready=handler):
        model(torch.ones(4, 8)).sum().backward()
    torch._dynamo.reset()
    torch._inductor.codecache.PyCodeCache.cache_clear()
assert counters["inductor"]["fxgraph_cache_hit"] >= 2, counters
"""


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def events_of(path):
    return json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]


def test_the_handler_captures_compiled_code_cold_and_warm(torch, tmp_path):
    settings = {
        "PYTHONPATH": str(Path(package.__file__).parent.parent),
        "RANK": "3",
        "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "cache"),
        "ATEN_CPU_CAPABILITY": "default",  # Spares the trial builds of each vector extension.
    }
    subprocess.run(
        [sys.executable, "-c", COMPILED_JOB, tmp_path], env=os.environ | settings, check=True
    )
    for stem in ("rank-3.step-0", "rank-3.step-0.run-2"):
        events = events_of(tmp_path / f"{stem}.annotated.json.gz")
        kernels = [
            one for one in events if one.get("cat") == "cpu_op" and "cpp_fused" in one["name"]
        ]
        assert any("gelu_backward" in kernel["name"] for kernel in kernels)
        assert all(kernel["name"] in kernel["args"]["cpp_code"] for kernel in kernels)
        assert "aten::addmm" in (tmp_path / f"{stem}.report.html").read_text()
        assert not (tmp_path / f"{stem}.json").exists()


def test_profile_records_shapes_and_modules_of_each_window(torch, tmp_path):
    model = torch.nn.Linear(8, 16, bias=False)
    schedule = torch.profiler.schedule(wait=0, warmup=1, active=1, repeat=2)
    with package.profile(tmp_path / "out", device="h100-sxm", schedule=schedule) as profiler:
        for _ in range(4):
            model(torch.ones(4, 8))
            profiler.step()
    traces = sorted((tmp_path / "out").glob("*.annotated.json.gz"))
    assert [path.name.split(".")[1] for path in traces] == ["step-2", "step-4"]
    (product,) = (one for one in events_of(traces[0]) if one["name"] == "aten::mm")
    added = product["args"]["tracecost"]
    assert added["flops"] == 2 * 4 * 8 * 16 and added["estimate_us"] > 0
    assert added["module"] == "Linear_0"


def test_a_failed_analysis_leaves_the_raw_trace(torch, tmp_path, caplog):
    with package.profile(tmp_path, device="no-such-gpu"):
        torch.ones(2) + 1
    assert "no-such-gpu" in caplog.text
    assert "aten::add" in (tmp_path / "rank-0.step-0.json").read_text()


def test_an_unusable_folder_costs_only_the_profile(torch, tmp_path, caplog):
    (tmp_path / "file").touch()
    with package.profile(tmp_path / "file/out"):
        torch.ones(2) + 1
    assert "cannot save the profile" in caplog.text


def test_a_running_profiler_is_left_alone(torch, tmp_path, caplog):
    schedule = torch.profiler.schedule(wait=0, warmup=1, active=1)
    with torch.profiler.profile() as outer:
        with package.profile(tmp_path, schedule=schedule) as inner:
            inner.step()
        torch.ones(2) + 1
    assert "another profiler" in caplog.text
    assert "aten::add" in [event.name for event in outer.events()]


def test_the_jobs_own_error_passes_through(torch, tmp_path):
    with pytest.raises(ZeroDivisionError), package.profile(tmp_path):
        torch.ones(2) + 1 / 0
    assert (tmp_path / "rank-0.step-0.annotated.json.gz").exists()

"""`batch --slurm`, against a real Slurm."""

import re
import subprocess

import pytest
import slurm
from batch_runner import column, reports_in
from synthetic_job import Fault, SyntheticJob

AWKWARD = 'it\'s a "job" $HOME `id` 100%j'


@pytest.fixture(scope="module")
def cluster():
    if reason := slurm.why_unavailable():
        pytest.skip(reason)
    with slurm.one_node_cluster() as started:
        yield started


@pytest.fixture
def job(batch, tmp_path):
    batch.dumps = tmp_path / AWKWARD
    SyntheticJob(ranks=5, faults={3: Fault("late_cpu")}).save(batch.dumps, AWKWARD + "\n{}.json")
    return batch


@pytest.mark.slow
def test_an_array_and_its_merge_equal_one_run(tracecost, job, cluster, tmp_path):
    job.on(AWKWARD, "--model", "roofline", cwd=tmp_path, env=cluster.env)
    out = tmp_path / f"out {AWKWARD}"
    flags = [
        "--model",
        "roofline",
        "--timeline",
        "the timeline.json",
        "--sbatch-arg=--comment=a $b",
    ]
    command = ["batch", AWKWARD, "-o", out.name, "--slurm", 3, "--wait", *flags]
    done = tracecost(*command, cwd=tmp_path, env=cluster.env)
    assert reports_in(out) == reports_in(job.out)
    assert done.stdout == job.done.stdout
    assert (tmp_path / "the timeline.json").exists()
    assert len(list(out.glob("slurm/shard-*.log"))) == 3
    assert cluster.ask("squeue", "-h", "-t", "all", "-o", "%k").splitlines()[0] == "a $b"

    task = re.search(r"job array (\d+)", done.stderr)[1] + "_0"
    subprocess.run(["scontrol", "requeue", task], env=cluster.env, check=True)
    cluster.ask("scontrol", "update", f"JobId={task}", "StartTime=now")
    cluster.wait_until_empty()
    assert "Read 0 traces;" in (out / f"slurm/shard-{task}.log").read_text()
    tracecost("batch", "-o", out, "--merge")
    assert reports_in(out) == reports_in(job.out)


@pytest.mark.slow
def test_the_merge_follows_a_failed_shard(job, cluster):
    (job.dumps / "bad.json").write_text("oops")
    job.out = job.out.with_name("back\\slash")
    summary = job("--slurm", 2, "--wait", env=cluster.env, status=2)
    assert column(summary["traces"], "status") == ["ok"] * 5 + ["failed"]
    assert "bad.json" in (job.out / "slurm/merge.log").read_text()


@pytest.mark.slow
def test_a_refusal_is_passed_on(tracecost, job, cluster):
    command = ["batch", job.dumps, "-o", job.out, "--slurm", 2, "--sbatch-arg", "--partition=none"]
    assert "invalid partition" in tracecost(*command, env=cluster.env, status=2).stderr.lower()


def test_a_dry_run_needs_no_slurm_and_writes_nothing(tracecost, job, tmp_path):
    command = ["batch", job.dumps, "-o", job.out, "--slurm", 4]
    no_slurm = {"PATH": str(tmp_path)}
    printed = tracecost(*command, "--dry-run", env=no_slurm).stdout
    assert "--array=0-3" in printed
    assert "--dependency=afterany:" in printed
    assert not job.out.exists()
    assert "sbatch is not on PATH" in tracecost(*command, env=no_slurm, status=2).stderr

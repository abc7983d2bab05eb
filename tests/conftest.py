"""Fixtures for the tests that run the built program."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from batch_runner import Batch

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("TRACECOST_SHARED", ROOT.parent / "shared"))
PROGRAM = Path(os.environ.get("TRACECOST_PROGRAM", ROOT / "build/bin/tracecost"))


class Program:
    path = PROGRAM

    def __call__(self, *args, status=0, **options):
        """Runs tracecost, checks its exit status, and returns the finished process."""
        options.setdefault("text", True)
        options.setdefault("timeout", 300)
        done = subprocess.run([self.path, *map(str, args)], capture_output=True, **options)
        assert done.returncode == status, done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self(*args, "--format", "json", **options).stdout)


@pytest.fixture(scope="session")
def tracecost():
    return Program()


@pytest.fixture(scope="session")
def testdata():
    return ROOT / "testdata"


@pytest.fixture
def batch(tracecost, tmp_path):
    return Batch(tracecost, tmp_path)


def shared_folder(name):
    if not (SHARED / name).is_dir():
        pytest.skip(f"no {name} in {SHARED}: set TRACECOST_SHARED to the public data")
    return SHARED / name


@pytest.fixture(scope="session")
def corpus():
    return shared_folder("corpus")


@pytest.fixture(scope="session")
def measurements():
    return shared_folder("measurements")


def pytest_generate_tests(metafunc):
    """A test that takes `corpus_trace` runs on the path of every trace in the corpus."""
    if "corpus_trace" in metafunc.fixturenames:
        folder = SHARED / "corpus/traces"
        traces = [
            pytest.param(path, id=str(path.relative_to(folder)).removesuffix(".json.gz"))
            for path in sorted(folder.rglob("*.json.gz"))
        ]
        absent = pytest.param(None, marks=pytest.mark.skip(reason=f"no corpus in {SHARED}"))
        metafunc.parametrize("corpus_trace", traces or [absent])


@pytest.fixture(scope="session")
def perfetto_ui():
    """The module that runs the real Perfetto UI."""
    module = pytest.importorskip("perfetto_ui", reason="selenium is not installed")
    if tool := module.missing_tool():
        pytest.skip(f"needs {tool}")
    return module


@pytest.fixture(scope="session")
def perfetto(perfetto_ui):
    with perfetto_ui.Perfetto() as browser:
        yield browser

import pytest


@pytest.fixture(autouse=True)
def built_program(tracecost, monkeypatch):
    monkeypatch.setenv("TRACECOST_PROGRAM", str(tracecost.path))


@pytest.fixture
def sample(testdata):
    return testdata / "synthetic_gpu/trace.json.gz"

"""Installs each package away from the checkout, and uses it. ccache keeps the builds short."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[2]
SAMPLE = ROOT / "testdata/synthetic_gpu"
ON_EVERY_MACHINE = re.compile(r"linux-vdso|.*ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")
# The build backend comes from this environment, so that no test needs the network.
ENVIRONMENT = {name: value for name, value in os.environ.items() if "TRACECOST" not in name}
ENVIRONMENT |= {"PIP_NO_BUILD_ISOLATION": "0", "PIP_NO_INDEX": "1", "PYTHON": sys.executable}


def run(*words, **options):
    options.setdefault("env", ENVIRONMENT)
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    pytest.importorskip("scikit_build_core")
    folder = tmp_path_factory.mktemp("dist")
    run(ROOT / "scripts/package", folder)
    return folder


def check_program(program, folder):
    output = folder / "annotated.json"
    log = SAMPLE / "output_code.log"
    run(program, "annotate", SAMPLE / "trace.json.gz", "--log", log, "-o", output, env={})
    assert "triton_code" in output.read_text()
    assert json.loads(run(program, "report", output, "--format", "json", env={}))["rows"]


def check_prefix(prefix):
    for line in run("ldd", prefix / "bin/tracecost").splitlines():
        assert ON_EVERY_MACHINE.match(line.strip()) or str(prefix) in line
    for name in (
        "tracecost/replay/tools/replay/build.py",
        "bash-completion/completions/tracecost",
        "doc/tracecost/LICENSE",
    ):
        assert (prefix / "share" / name).stat().st_size > 0
    assert not (prefix / "include").exists()


def check_pip_install(requirement, folder, **settings):
    run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    python = folder / "venv/bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    run(*pip, "install", requirement, env=ENVIRONMENT | settings)
    check_program(folder / "venv/bin/tracecost", folder)
    code = "import sys, tracecost; print(tracecost.report(sys.argv[1]).device, tracecost.__file__)"
    device, path = run(python, "-c", code, SAMPLE / "trace.json.gz", cwd=folder, env={}).split()
    assert device == "h100-sxm" and Path(path).with_name("py.typed").exists()
    check_prefix(Path(path).with_name("_native"))


def test_wheel(packages, tmp_path):
    (wheel,) = packages.glob("tracecost-*-py3-none-linux_*.whl")
    check_pip_install(wheel, tmp_path)


def test_git_url(tmp_path):
    pytest.importorskip("scikit_build_core")
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    check_pip_install(f"git+file://{ROOT}", tmp_path, PYTHONPATH=sysconfig.get_path("purelib"))


def test_tarball(packages, tmp_path):
    run("tar", "-xf", *packages.glob("*.tar.gz"), "--strip-components=1", "-C", tmp_path)
    check_program(tmp_path / "bin/tracecost", tmp_path)
    check_prefix(tmp_path)


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="dpkg-dev is not installed")
def test_deb(packages, tmp_path):
    (deb,) = packages.glob("*.deb")
    depends = {one.split()[0] for one in run("dpkg-deb", "--field", deb, "Depends").split(",")}
    assert "libc6" in depends and not re.search("simdjson|fmt|re2|isal|-dev", str(depends))
    run("dpkg-deb", "--extract", deb, tmp_path)
    check_program(tmp_path / "usr/bin/tracecost", tmp_path)
    check_prefix(tmp_path / "usr")


@pytest.mark.parametrize(
    ("library", "example", "wanted"),
    [
        ("cost", ["price_gemm"], "1.37439e+11 FLOPs"),
        ("trace", ["list_kernels", SAMPLE / "trace.json.gz"], "aten::mm"),
    ],
)
def test_examples_link_the_installed_libraries(tracecost, tmp_path, library, example, wanted):
    build, prefix = tracecost.path.parent.parent, tmp_path / "prefix"
    run("cmake", "--install", build, "--prefix", prefix)
    source = shutil.copytree(ROOT / "examples" / library, tmp_path / "source")
    run("cmake", "-S", source, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build")
    assert wanted in run(tmp_path / "build" / example[0], *example[1:])

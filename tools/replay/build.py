"""Builds tracecost-replay against this interpreter's torch, once, and prints its path.

tracecost runs this when it has no such program beside it. It needs a C++20 compiler, and nvcc for
the CUDA backend, but no CMake.
"""

from __future__ import annotations

import fcntl
import hashlib
import importlib.util
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
INCLUDE_ROOT = SOURCES.parent.parent
NO_TORCH = 3  # The exit status that tracecost tells from a failed build.


class BuildError(Exception):
    pass


def find_torch() -> Path | None:
    """The package's folder. Importing it would take seconds."""
    spec = importlib.util.find_spec("torch")
    return Path(spec.origin).parent if spec and spec.origin else None


def find_nvcc(torch: Path) -> Path | None:
    if not (torch / "lib/libtorch_cuda.so").exists():
        return None
    folders = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH")]
    search = [f"{folder}/bin" for folder in folders if folder]
    search += [os.environ.get("PATH", ""), "/usr/local/cuda/bin"]
    found = shutil.which("nvcc", path=os.pathsep.join(search))
    return Path(found).resolve() if found else None


def cache_folder(torch: Path, nvcc: Path | None) -> Path:
    """One folder for each state of the sources, torch, the toolkit and the C library."""
    library = (torch / "lib/libtorch_cpu.so").stat()
    state = (
        torch,
        library.st_size,
        library.st_mtime,
        nvcc,
        platform.machine(),
        platform.libc_ver(),
    )
    digest = hashlib.sha256(repr(state).encode())
    for source in sorted(SOURCES.rglob("*")):
        if source.suffix in (".cc", ".cu", ".h", ".py"):
            digest.update(source.read_bytes())
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(cache).absolute() / "tracecost/replay" / digest.hexdigest()[:16]


def run(command: list[str]) -> None:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        raise BuildError(f"there is no {command[0]}: install g++ 11 or newer, or set CXX") from None
    if done.returncode != 0:
        raise BuildError(f"{shlex.join(command)}\n{done.stderr[-4000:]}")


def torch_flags(torch: Path) -> list[str]:
    config = torch / "share/cmake/Torch/TorchConfig.cmake"
    old_abi = "_GLIBCXX_USE_CXX11_ABI=0"
    flags = ["-isystem", str(torch / "include")]
    return [*flags, f"-D{old_abi}"] if config.exists() and old_abi in config.read_text() else flags


def joined(output: Path, *patterns: str) -> str:
    """One translation unit of many sources, so that LibTorch's headers are compiled once."""
    sources = [source for pattern in patterns for source in sorted(SOURCES.glob(pattern))]
    output.write_text("".join(f'#include "{source}"\n' for source in sources))
    return str(output)


def build(torch: Path, nvcc: Path | None, scratch: Path) -> Path:
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    flags = ["-std=c++20", "-O1", f"-I{INCLUDE_ROOT}", *torch_flags(torch)]
    plain = ["main.cc", "core/*.cc", "cpu/*.cc"]
    libraries = [f"-L{torch}/lib", f"-Wl,-rpath,{torch}/lib", "-Wl,--no-as-needed"]
    libraries += ["-ltorch_cpu", "-lc10", "-pthread"]
    commands = []
    if nvcc:
        toolkit = nvcc.parent.parent
        for root in (toolkit, *toolkit.glob("targets/*")):
            flags.append(f"-I{root}/include")
            libraries += [f"-L{root}/lib64", f"-L{root}/lib"]
        flags.append("-DTRACECOST_WITH_CUDA")
        plain.append("cuda/*.cc")
        libraries += ["-ltorch_cuda", "-lc10_cuda", "-lcudart_static", "-ldl", "-lrt"]
        options = ["-std=c++17", "-O2", "-arch=all-major", "-Xcompiler", "-fPIC"]
        commands.append([str(nvcc), *options, f"-I{INCLUDE_ROOT}", f"{SOURCES}/cuda/kernels.cu"])
    commands.insert(0, [*compiler, *flags, joined(scratch / "aten.cc", "aten/*.cc")])
    commands.insert(1, [*compiler, *flags, joined(scratch / "plain.cc", *plain)])

    objects = [f"{scratch}/{number}.o" for number in range(len(commands))]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda command, path: run([*command, "-c", "-o", path]), commands, objects))
    program = scratch / "tracecost-replay"
    run([*compiler, *objects, *libraries, "-o", str(program)])
    return program


def built_program(torch: Path) -> Path:
    nvcc = find_nvcc(torch)
    folder = cache_folder(torch, nvcc)
    program = folder / "tracecost-replay"
    if program.exists():
        return program
    folder.mkdir(parents=True, exist_ok=True)
    # The ranks of one job may all get here at once.
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            backends = "CPU and CUDA backends" if nvcc else "CPU backend"
            print(f"Building tracecost-replay ({backends}) against {torch}.", file=sys.stderr)
            print(f"This takes about a minute, once. It is kept in {folder}.", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                build(torch, nvcc, Path(scratch)).replace(program)
    return program


def main() -> int:
    torch = find_torch()
    if torch is None:
        return NO_TORCH
    try:
        print(built_program(torch))
    except (BuildError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""Runs clang-tidy on all cores, and skips each unit that passed before with the same text."""

import argparse
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INCLUDE_FOLDERS = [".", "libcost/include", "libcost/src", "libtrace/include", "libtrace/src"]


@functools.cache
def direct_includes(path: Path) -> list[Path]:
    names = re.findall(r'^#include ["<](.+)[">]', path.read_text(), re.MULTILINE)
    places = [
        Path(folder, name) for name in names for folder in [str(path.parent), *INCLUDE_FOLDERS]
    ]
    return [place for place in places if place.is_file()]


def fingerprint(source: Path, settings: bytes) -> str:
    files = [source]
    for file in files:
        files += [header for header in direct_includes(file) if header not in files]
    text = b"\0".join(file.read_bytes() for file in files).replace(bytes(Path.cwd()), b"")
    return hashlib.sha256(settings + text).hexdigest()


def units_of(sources: list[Path], build: Path) -> list[Path]:
    """The build's unit for each source, or the source itself if the build leaves it out."""
    unit_of: dict[Path, Path] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(entry["file"])
        if unit.parent.name == "Unity":
            unit_of |= {source.resolve(): unit for source in direct_includes(unit)}
    units = {unit_of.get(source.resolve(), source) for source in sources}
    return sorted(units, key=lambda unit: -len(direct_includes(unit)))


def passes(source: Path, build: Path, stamp: Path) -> bool:
    if stamp.exists():
        return True
    flags = [
        "-w",
        "-ferror-limit=0",
        *(f"-I{Path(folder).resolve()}" for folder in INCLUDE_FOLDERS),
    ]
    command = ["clang-tidy", "--quiet", "--config-file=.clang-tidy", "-p", str(build), str(source)]
    command += [f"--extra-arg={flag}" for flag in flags]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="has compile_commands.json")
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("sources", type=Path, nargs="+")
    options = parser.parse_args()

    options.cache.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output(["clang-tidy", "--version"])
    settings = version.splitlines()[0] + Path(".clang-tidy").read_bytes()

    def check(source: Path) -> bool:
        return passes(source, options.build, options.cache / fingerprint(source, settings))

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(check, units_of(options.sources, options.build)))
    print(f"clang-tidy: {sum(results)} of {len(results)} units are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

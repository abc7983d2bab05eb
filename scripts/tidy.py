"""Runs clang-tidy on all cores, and skips each file that passed before with the same headers."""

import argparse
import functools
import hashlib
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
    places = [Path(folder, name) for name in names for folder in [path.parent, *INCLUDE_FOLDERS]]
    return [place for place in places if place.is_file()]


def fingerprint(source: Path, settings: bytes) -> str:
    files = [source]
    for file in files:
        files += [header for header in direct_includes(file) if header not in files]
    return hashlib.sha256(settings + b"\0".join(file.read_bytes() for file in files)).hexdigest()


def passes(source: Path, build: Path, stamp: Path) -> bool:
    if stamp.exists():
        return True
    command = ["clang-tidy", "--quiet", "-p", str(build), "--extra-arg=-w", str(source)]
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
        results = list(pool.map(check, options.sources))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

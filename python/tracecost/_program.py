"""Finds and runs the tracecost program."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

StrPath = str | os.PathLike[str]

_ERROR_PREFIX = "tracecost: error: "
_WARNING_PREFIX = "tracecost: warning: "


class TracecostError(RuntimeError):
    """Bad input or usage, with the program's message."""


class TracecostWarning(UserWarning):
    """Something that the program tolerated, such as a trace that is cut off."""


def find_program() -> str:
    carried = Path(__file__).parent / "_native/bin/tracecost"
    if named := os.environ.get("TRACECOST_PROGRAM"):
        return named
    if carried.exists():
        return str(carried)
    if installed := shutil.which("tracecost"):
        return installed
    raise TracecostError(
        "the tracecost program was not found: put it on PATH, or set TRACECOST_PROGRAM"
    )


def environment() -> dict[str, str]:
    """`replay` builds against the torch of the interpreter that TRACECOST_PYTHON names."""
    return {"TRACECOST_PYTHON": sys.executable, **os.environ}


def operand(path: StrPath) -> str:
    """A path as an argument that cannot be taken for a flag or for standard input."""
    text = os.fspath(path)
    return f"./{text}" if text.startswith("-") else text


def flags(options: Mapping[str, object]) -> list[str]:
    """`world_size=8` is `--world-size=8`. True is a switch, and a list repeats its flag."""
    words = []
    for name, option in options.items():
        flag = "--" + name.replace("_", "-")
        repeats = isinstance(option, Iterable) and not isinstance(option, str)
        for value in option if repeats else [option]:  # type: ignore[attr-defined]
            if value is True:
                words.append(flag)
            elif value is not None and value is not False:
                words += [flag, os.fspath(value) if isinstance(value, os.PathLike) else str(value)]
    return words


def run(*words: str, timeout: float | None = None) -> subprocess.CompletedProcess[str]:
    """Returns when the program is done or a gate has failed; else raises TracecostError."""
    try:
        done = subprocess.run(
            [find_program(), *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=environment(),
            timeout=timeout,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise TracecostError(f"cannot run the tracecost program: {error}") from error
    if done.returncode not in (0, 1):
        message = "\n".join(_lines_after(_ERROR_PREFIX, done.stderr)) or done.stderr.strip()
        raise TracecostError(message or f"tracecost ended with status {done.returncode}")
    return done


def warnings_of(done: subprocess.CompletedProcess[str]) -> list[str]:
    return _lines_after(_WARNING_PREFIX, done.stderr)


def _lines_after(prefix: str, text: str) -> list[str]:
    return [line.removeprefix(prefix) for line in text.splitlines() if line.startswith(prefix)]

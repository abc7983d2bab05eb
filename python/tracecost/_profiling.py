"""Hooks for torch.profiler. None of them may bring a training job down."""

from __future__ import annotations

import contextlib
import itertools
import logging
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tracecost._program import StrPath, flags, operand, run
from tracecost._torch_state import enable_cpu_kernel_events, generated_code, rank

if TYPE_CHECKING:
    from torch.profiler import profile as Profiler

# Under NCCL's default timeout, which the other ranks would run into.
_TIMEOUT_SECONDS = 240

_logger = logging.getLogger("tracecost")


def trace_handler(folder: StrPath, **options: object) -> Callable[[Profiler], None]:
    """A handler for `on_trace_ready` that leaves an annotated trace and a report in `folder`.

    `options` go to both `annotate` and `report`: `device="h100-sxm"`, `threads=4`.
    """
    with _tolerating("cannot make CPU kernels visible"):
        enable_cpu_kernel_events()

    def handle(profiler: Profiler) -> None:
        with _tolerating(f"cannot save the profile in {folder}"):
            _save(profiler, Path(folder), flags(options))

    return handle


@contextlib.contextmanager
def profile(
    folder: StrPath, *, device: StrPath | None = None, **options: Any
) -> Iterator[Profiler]:
    """Profiles the block with shapes and modules, and saves it as `trace_handler` does.

    `device` is the GPU to estimate for. `options` go to `torch.profiler.profile`, which is yielded.
    """
    import torch.profiler

    options = {"record_shapes": True, "with_stack": True, **options}
    profiler = torch.profiler.profile(
        on_trace_ready=trace_handler(folder, device=device), **options
    )
    started = False
    with _tolerating("cannot start the profiler"):
        # Stopping a second profiler would stop the first, and may crash the process.
        if torch._C._autograd._profiler_enabled():
            raise RuntimeError("another profiler is running")
        profiler.start()
        started = True
    if not started:
        profiler.action_map = {}  # Makes step() do nothing.
    try:
        yield profiler
    finally:
        if started:
            with _tolerating("cannot stop the profiler"):
                profiler.stop()


@contextlib.contextmanager
def _tolerating(failure: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        _logger.warning("tracecost: %s: %s", failure, error)


def _save(profiler: Profiler, folder: Path, words: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    stem = _claim_stem(folder, f"rank-{rank()}.step-{profiler.step_num}")
    raw, annotated, page = (f"{stem}.{end}" for end in ("json", "annotated.json.gz", "report.html"))
    profiler.export_chrome_trace(raw)
    with _tolerating("cannot capture inductor's source"):
        if code := generated_code():
            Path(f"{stem}.output_code.log").write_text(code, encoding="utf-8")
            words = [*words, "--log", operand(f"{stem}.output_code.log")]
    with _tolerating(f"cannot analyse {raw}"):
        run("annotate", operand(raw), "-o", operand(annotated), *words, timeout=_TIMEOUT_SECONDS)
        words = [*words, "--format", "html"]
        run("report", operand(raw), "-o", operand(page), *words, timeout=_TIMEOUT_SECONDS)
        os.remove(raw)  # The annotated trace holds all of it.
        if rank() == 0:
            print(f"tracecost: wrote {annotated} and {page}", file=sys.stderr)


def _claim_stem(folder: Path, name: str) -> Path:
    """Creates STEM.json under a stem that no earlier window, run or process has used."""
    for number in itertools.count(1):
        stem = folder / (name if number == 1 else f"{name}.run-{number}")
        if not Path(f"{stem}.annotated.json.gz").exists():
            with contextlib.suppress(FileExistsError):
                Path(f"{stem}.json").touch(exist_ok=False)
                break
    return stem

"""What the running PyTorch knows of the job and of the code that it generated."""

from __future__ import annotations

import contextlib
import os
import sys
from pathlib import Path


def rank() -> int:
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return int(distributed.get_rank())
    named = os.environ.get("RANK") or os.environ.get("SLURM_PROCID", "")
    return int(named) if named.isdecimal() else 0


def generated_code() -> str:
    """The modules that inductor has loaded, compiled or cached, in the form of its log."""
    codecache = sys.modules.get("torch._inductor.codecache")
    if codecache is None:
        return ""
    cache = codecache.PyCodeCache
    modules = cache.modules if hasattr(cache, "modules") else cache.cache.values()
    texts = []
    for path in dict.fromkeys(module.__file__ for module in list(modules)):
        with contextlib.suppress(OSError):  # A temporary cache may be gone.
            text = Path(path).read_text(encoding="utf-8")
            if " = async_compile." in text:
                texts.append(f"Output code:\n{text}\n")
    return "".join(texts)


def enable_cpu_kernel_events() -> None:
    """Inductor's C++ kernels leave no event unless they are compiled to."""
    import torch

    if (
        not torch.cuda.is_available()
        and "TORCHINDUCTOR_CPP_ENABLE_KERNEL_PROFILE" not in os.environ
    ):
        from torch._inductor import config

        config.cpp.enable_kernel_profile = True

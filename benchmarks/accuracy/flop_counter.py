"""tracecost's FLOPs on CPU traces of four models, beside PyTorch's FlopCounterMode."""

import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from torch.profiler import profile
from torch.utils.flop_counter import FlopCounterMode

PRODUCTS = ("gemm", "attention", "conv")  # All that FlopCounterMode counts.
BATCH, TOKENS = 2, 64

Step = Callable[[], object]


def traced_flops(program: Path, step: Step) -> dict[str, int]:
    """The FLOPs of each category of products."""
    with profile(record_shapes=True) as profiler:
        step()
    with tempfile.TemporaryDirectory() as folder:
        trace = f"{folder}/trace.json"
        profiler.export_chrome_trace(trace)
        command = [str(program), "report", trace, "--by", "category", "--format", "json"]
        rows = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["rows"]
    return {row["name"]: round(row["flops"]) for row in rows if row["name"] in PRODUCTS}


def counted_flops(step: Step) -> int:
    with FlopCounterMode(display=False) as counter:
        step()
    return int(counter.get_total_flops())


def models() -> Iterator[tuple[str, Any, torch.Tensor]]:
    """The standard configurations, with random weights."""
    import transformers

    hub: Any = transformers
    tokens = torch.randint(1000, (BATCH, TOKENS))
    images = torch.randn(1, 3, 224, 224)
    for attention in ("eager", "sdpa"):
        for name, config, batch in (
            ("GPT-2", hub.GPT2Config(), tokens),
            ("BERT", hub.BertConfig(), tokens),
            ("ViT", hub.ViTConfig(), images),
        ):
            model = hub.AutoModel.from_config(config, attn_implementation=attention)
            yield f"{name}, {attention} attention", model, batch
    yield "ResNet-50", hub.AutoModel.from_config(hub.ResNetConfig()), images


def passes(model: Any, batch: torch.Tensor) -> dict[str, Step]:
    def forward() -> Any:
        return model(batch).last_hidden_state.sum()

    return {"forward": forward, "forward and backward": lambda: forward().backward()}


def print_comparison(program: Path) -> None:
    print("| model | pass | FlopCounterMode | tracecost | difference | in fused attention |")
    print("|---|---|--:|--:|--:|--:|")
    for name, model, batch in models():
        for label, step in passes(model.train(), batch).items():
            theirs, ours = counted_flops(step), traced_flops(program, step)
            total = sum(ours.values())
            figures = (theirs, total, total - theirs, ours.get("attention", 0))
            print(f"| {name} | {label} |", " | ".join(f"{n:,}" for n in figures), "|", flush=True)

"""The sample's Triton kernels, written in inductor's manner, and the log that shows them."""

import base64
import hashlib
import math
import textwrap
from dataclasses import dataclass

from kineto import BF16, FLOAT, PID, Tensor, tensor

BATCH, SEQUENCE, WIDTH, HEADS, VOCABULARY = 8, 1024, 1024, 16, 50257
TOKENS = BATCH * SEQUENCE
CACHE = "/tmp/torchinductor_synthetic"

IMPORTS = """\
import triton
import triton.language as tl

from torch._inductor.runtime import triton_helpers, triton_heuristics
from torch._inductor.runtime.triton_helpers import libdevice"""

INDEXING = {
    "pointwise": """\
xindex = tl.program_id(0) * XBLOCK + tl.arange(0, XBLOCK)[:]
x0 = xindex""",
    "persistent_reduction": f"""\
R0_BLOCK: tl.constexpr = {WIDTH}
xindex = tl.program_id(0) * XBLOCK + tl.arange(0, XBLOCK)[:, None]
r0_index = tl.arange(0, R0_BLOCK)[None, :]
x0 = xindex
r0_1 = r0_index""",
    "reduction": """\
xindex = tl.program_id(0) * XBLOCK + tl.arange(0, XBLOCK)[:, None]
r0_base = tl.arange(0, R0_BLOCK)[None, :]
x0 = xindex""",
}


def code_hash(source: str) -> str:
    digest = hashlib.sha256(source.strip().encode()).digest()
    return "c" + base64.b32encode(digest).decode().lower()[:51]


def cache_path(source: str) -> str:
    return f"{CACHE}/{code_hash(source)[1:3]}/{code_hash(source)}.py"


@dataclass(frozen=True)
class Kernel:
    name: str
    nodes: str
    aten_ops: str
    buffers: dict[str, Tensor]
    sizes: dict[str, int]
    bytes_per_second: float  # What the sample pretends that it reaches.
    body: str

    @property
    def heuristic(self) -> str:
        kinds = {"poi": "pointwise", "per": "persistent_reduction", "red": "reduction"}
        return kinds[self.name.split("_")[1]]

    @property
    def blocks(self) -> dict[str, int]:
        return {
            "pointwise": {"XBLOCK": 1024},
            "persistent_reduction": {"XBLOCK": 1},
            "reduction": {"XBLOCK": 8, "R0_BLOCK": 128},
        }[self.heuristic]

    @property
    def time_us(self) -> float:
        moved = sum(t.bytes * (2 if "in_out" in name else 1) for name, t in self.buffers.items())
        return 2 + 1e6 * moved / self.bytes_per_second

    @property
    def source(self) -> str:
        types = {name: {BF16: "*bf16", FLOAT: "*fp32"}[t.dtype] for name, t in self.buffers.items()}
        types |= dict.fromkeys(self.sizes, "i32") | dict.fromkeys(self.blocks, "constexpr")
        hints = {
            name.removesuffix("numel"): 1 << math.ceil(math.log2(size))
            for name, size in self.sizes.items()
        }
        meta = {
            "kernel_name": self.name,
            "mutated_arg_names": [name for name in self.buffers if "in_out" in name],
            "num_load": self.body.count("tl.load"),
            "num_store": self.body.count("tl.store"),
            "num_reduction": self.body.count("tl.sum"),
        }
        parameters = [*self.buffers, *self.sizes, *(f"{b} : tl.constexpr" for b in self.blocks)]
        lines = [f"{name} = {size}" for name, size in self.sizes.items()]
        lines += [INDEXING[self.heuristic], textwrap.dedent(self.body).strip()]
        body = textwrap.indent("\n".join(lines), "    ")
        return f"""
{IMPORTS}

@triton_heuristics.{self.heuristic}(
    size_hints={hints},
    filename=__file__,
    triton_meta={{'signature': {types}, 'constants': {{}}}},
    inductor_meta={meta}
)
@triton.jit
def {self.name}({", ".join(parameters)}):
{body}
"""

    @property
    def definition(self) -> str:
        return f"""\
# kernel path: {cache_path(self.source)}
# Topologically Sorted Source Nodes: [{self.nodes}], Original ATen: [{self.aten_ops}]
{self.name} = async_compile.triton('{self.name}', '''{self.source}''', device_str='cuda')
"""


ROWS, WIDE_ROWS = tensor(TOKENS, WIDTH), tensor(TOKENS, 4 * WIDTH)
WEIGHT, ROW_SCALES = tensor(WIDTH), tensor(TOKENS, 1, dtype=FLOAT)
BY_ROW = {"xnumel": TOKENS, "r0_numel": WIDTH}
AT = f"(r0_1 + {WIDTH}*x0)"

NORM = Kernel(
    "triton_per_fused_add_mean_mul_pow_rsqrt_0",
    "rms_norm",
    "aten.pow, aten.mean, aten.add, aten.rsqrt, aten.mul",
    {"in_ptr0": ROWS, "in_ptr1": WEIGHT, "out_ptr0": ROW_SCALES, "out_ptr1": ROWS},
    BY_ROW,
    2.5e12,
    f"""
    tmp0 = tl.load(in_ptr0 + {AT}, None).to(tl.float32)
    tmp1 = tl.load(in_ptr1 + (r0_1), None, eviction_policy='evict_last').to(tl.float32)
    tmp2 = tl.sum(tmp0 * tmp0, 1)[:, None]
    tmp3 = libdevice.rsqrt(tmp2 / {WIDTH}.0 + 1e-06)
    tl.store(out_ptr0 + (x0), tmp3, None)
    tl.store(out_ptr1 + {AT}, tmp0 * tmp3 * tmp1, None)
    """,
)
ADD = Kernel(
    "triton_poi_fused_add_1",
    "x",
    "aten.add",
    {"in_out_ptr0": ROWS, "in_ptr0": ROWS},
    {"xnumel": TOKENS * WIDTH},
    2.8e12,
    """
    tmp0 = tl.load(in_out_ptr0 + (x0), None).to(tl.float32)
    tmp1 = tl.load(in_ptr0 + (x0), None).to(tl.float32)
    tl.store(in_out_ptr0 + (x0), tmp0 + tmp1, None)
    """,
)
GELU = Kernel(
    "triton_poi_fused_gelu_2",
    "gelu",
    "aten.gelu",
    {"in_ptr0": WIDE_ROWS, "out_ptr0": WIDE_ROWS},
    {"xnumel": TOKENS * 4 * WIDTH},
    2.6e12,
    """
    tmp0 = tl.load(in_ptr0 + (x0), None).to(tl.float32)
    tmp1 = libdevice.erf(tmp0 * 0.7071067811865476)
    tl.store(out_ptr0 + (x0), 0.5 * tmp0 * (tmp1 + 1.0), None)
    """,
)
GELU_BACKWARD = Kernel(
    "triton_poi_fused_gelu_gelu_backward_0",
    "gelu",
    "aten.gelu, aten.gelu_backward",
    {"in_out_ptr0": WIDE_ROWS, "in_ptr0": WIDE_ROWS},
    {"xnumel": TOKENS * 4 * WIDTH},
    2.8e12,
    """
    tmp0 = tl.load(in_out_ptr0 + (x0), None).to(tl.float32)
    tmp1 = tl.load(in_ptr0 + (x0), None).to(tl.float32)
    tmp2 = 0.5 * (libdevice.erf(tmp1 * 0.7071067811865476) + 1.0)
    tmp3 = 0.3989422804014327 * libdevice.exp(-0.5 * tmp1 * tmp1)
    tl.store(in_out_ptr0 + (x0), tmp0 * (tmp2 + tmp1 * tmp3), None)
    """,
)
# It sums down columns, with too few blocks to fill the GPU: the sample's slow Triton kernel.
NORM_WEIGHT_BACKWARD = Kernel(
    "triton_red_fused_mul_sum_1",
    "rms_norm",
    "aten.mul, aten.sum",
    {"in_ptr0": ROWS, "in_ptr1": ROWS, "in_ptr2": ROW_SCALES, "out_ptr0": WEIGHT},
    {"xnumel": WIDTH, "r0_numel": TOKENS},
    0.4e12,
    f"""
    _tmp3 = tl.full([XBLOCK, R0_BLOCK], 0, tl.float32)
    for r0_offset in range(0, r0_numel, R0_BLOCK):
        r0_index = r0_offset + r0_base
        r0_1 = r0_index
        tmp0 = tl.load(in_ptr0 + (x0 + {WIDTH}*r0_1), None).to(tl.float32)
        tmp1 = tl.load(in_ptr1 + (x0 + {WIDTH}*r0_1), None).to(tl.float32)
        tmp2 = tl.load(in_ptr2 + (r0_1), None, eviction_policy='evict_last')
        _tmp3 = _tmp3 + tmp0 * tmp1 * tmp2
    tmp3 = tl.sum(_tmp3, 1)[:, None]
    tl.store(out_ptr0 + (x0), tmp3, None)
    """,
)
NORM_BACKWARD = Kernel(
    "triton_per_fused_add_div_mul_pow_sum_2",
    "rms_norm",
    "aten.mul, aten.sum, aten.pow, aten.div, aten.add",
    {"in_out_ptr0": ROWS, "in_ptr0": ROWS, "in_ptr1": WEIGHT}
    | {"in_ptr2": ROWS, "in_ptr3": ROW_SCALES},
    BY_ROW,
    2.7e12,
    f"""
    tmp0 = tl.load(in_ptr0 + {AT}, None).to(tl.float32)
    tmp1 = tl.load(in_ptr1 + (r0_1), None, eviction_policy='evict_last').to(tl.float32)
    tmp2 = tl.load(in_ptr2 + {AT}, None).to(tl.float32)
    tmp3 = tl.load(in_ptr3 + (x0), None, eviction_policy='evict_last')
    tmp4 = tl.load(in_out_ptr0 + {AT}, None).to(tl.float32)
    tmp5 = tmp0 * tmp1
    tmp6 = tl.sum(tmp5 * tmp2, 1)[:, None] / {WIDTH}.0
    tl.store(in_out_ptr0 + {AT}, tmp4 + tmp3 * (tmp5 - tmp2 * tmp3 * tmp3 * tmp6), None)
    """,
)
JOIN_QKV = Kernel(
    "triton_poi_fused_cat_3",
    "",
    "aten.cat",
    {"in_ptr0": ROWS, "in_ptr1": ROWS, "in_ptr2": ROWS, "out_ptr0": tensor(TOKENS, 3 * WIDTH)},
    {"xnumel": TOKENS * 3 * WIDTH},
    2.2e12,
    f"""
    x1 = xindex % {WIDTH}
    x2 = (xindex // {WIDTH}) % 3
    x3 = xindex // {3 * WIDTH}
    tmp0 = tl.load(in_ptr0 + (x1 + {WIDTH}*x3), x2 == 0, other=0.0).to(tl.float32)
    tmp1 = tl.load(in_ptr1 + (x1 + {WIDTH}*x3), x2 == 1, other=0.0).to(tl.float32)
    tmp2 = tl.load(in_ptr2 + (x1 + {WIDTH}*x3), x2 == 2, other=0.0).to(tl.float32)
    tl.store(out_ptr0 + (x0), tmp0 + tmp1 + tmp2, None)
    """,
)

GRAPHS = {
    "0_forward": [NORM, ADD, GELU],
    "0_backward": [GELU_BACKWARD, NORM_WEIGHT_BACKWARD, NORM_BACKWARD, JOIN_QKV],
}


def output_code_log() -> str:
    """What TORCH_LOGS=output_code would print, less each graph's `call` function."""
    log = "This log is synthetic: make.py wrote it, and its kernels have never run.\n"
    for second, (graph, kernels) in enumerate(GRAPHS.items()):
        module = f"# AOT ID: ['{graph}']\nimport torch\n"
        module += "from torch._inductor.async_compile import AsyncCompile\n\n"
        module += "async_compile = AsyncCompile()\n\n\n"
        module += "\n\n".join(kernel.definition for kernel in kernels)
        module += "\n\nasync_compile.wait(globals())\ndel async_compile\n"
        text = f"Output code: \n{module}\nOutput code written to: {cache_path(module)}"
        prefix = f"[rank0]:V0115 09:30:0{second}.250000 {PID} torch/_inductor/graph.py:2469] "
        log += "".join(f"{prefix}[0/0] [__output_code] {line}\n" for line in text.split("\n"))
    return log

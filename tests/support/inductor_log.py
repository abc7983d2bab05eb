"""Builds synthetic inductor kernels, and logs that define them."""

import base64
import hashlib
from dataclasses import dataclass

from synthetic import inputs


@dataclass
class Kernel:
    name: str = "triton_poi_fused_add_0"
    function: str = ""  # What the GPU calls it, if not its name.
    addend: int = 1
    elements: int = 100
    dtype: str = "fp32"
    device: int = 0

    @property
    def source(self):
        return f"""import triton
import triton.language as tl

@triton_heuristics.pointwise(
    filename=__file__,
    triton_meta={{'signature': {{'in_out_ptr0': '*{self.dtype}', 'xnumel': 'i32'}}, \
'device': DeviceProperties(type='cuda', index={self.device}, cc=90)}},
    inductor_meta={{'kernel_name': '{self.name}'}},
)
@triton.jit
def {self.function or self.name}(in_out_ptr0, xnumel, XBLOCK : tl.constexpr):
    xnumel = {self.elements}
    tl.store(in_out_ptr0, tl.load(in_out_ptr0) + {self.addend})
"""

    @property
    def hash(self):
        digest = hashlib.sha256(self.source.strip().encode()).digest()
        return "c" + base64.b32encode(digest).decode()[:51].lower()

    @property
    def block(self):
        return (
            f"# kernel path: /tmp/torchinductor_user/{self.hash[1:3]}/{self.hash}.py\n"
            "# Source Nodes: [x], Original ATen: [aten.add]\n"
            f"{self.name} = async_compile.triton('{self.function or self.name}', '''\n"
            f"{self.source}''', device_str='cuda')\n"
        )

    @property
    def inputs(self):
        dtype = {"fp32": "float", "bf16": "c10::BFloat16"}[self.dtype]
        return inputs([[self.elements], []], [dtype, "Scalar"], concrete=["", str(self.elements)])


def logged(*kernels, graph="0_forward", compile_id="0/0", rank=None, pid=1):
    """One module, as TORCH_LOGS=output_code prints it."""
    prefix = "" if rank is None else f"[rank{rank}]:"
    prefix += f"V0102 03:04:05.000000 {pid} graph.py:1] [{compile_id}] [__output_code] "
    text = f"Output code: \n# AOT ID: ['{graph}']\n" + "\n".join(one.block for one in kernels)
    return "".join(f"{prefix}{line}\n" for line in text.splitlines())

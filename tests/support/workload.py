"""Plays a host and a GPU against each other, to build synthetic traces with believable timing."""

from contextlib import contextmanager

from synthetic import SyntheticTrace, inputs

HOST_US = 10  # What each op costs the host.


class Workload(SyntheticTrace):
    def __init__(self, **options):
        super().__init__(**options)
        self.host = self.gpu = 1000

    def run(self, op, recorded, us, kernel="kernel", **options):
        """Queues one kernel, which starts once it is launched and the GPU is free."""
        start = max(self.gpu, self.host + 5)
        self.op(op, self.host, 8, recorded)
        event = self.kernel(kernel, start, us, self.launch(self.host + 2), **options)
        self.host += HOST_US
        self.gpu = start + us
        return event

    def mm(self, m, n, k, us, dtype="c10::BFloat16", kernel="gemm", **options):
        return self.run("aten::mm", inputs([[m, k], [k, n]], [dtype] * 2), us, kernel, **options)

    def healthy(self, calls=1):
        """GEMMs near an H100's peak."""
        for _ in range(calls):
            self.mm(8192, 8192, 8192, 1500)
        return self

    def sync(self, op="aten::item", **where):
        """Blocks the host until the GPU is free."""
        wait = max(self.gpu - self.host, 0) + 2
        self.op(op, self.host, wait + 2, **where)
        self.launch(self.host + 1, "cudaStreamSynchronize", wait, **where)
        self.host += wait + 3

    def dawdle(self, us):
        """Keeps the host busy until the GPU has been idle for `us`."""
        self.host = max(self.host, self.gpu) + us - 5

    @contextmanager
    def span(self, name, cat="user_annotation"):
        start = self.host
        self.host += 0.25
        yield
        self.op(name, start, self.host - start, cat=cat)
        self.host += 0.25

    def step(self, number):
        return self.span(f"ProfilerStep#{number}")

    def module(self, name):
        return self.span(f"nn.Module: {name}", cat="python_function")

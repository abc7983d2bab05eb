"""Plays a host and a GPU, and writes what they did in the layout of Kineto's JSON."""

import json
import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

Args = dict[str, Any]

PID = 4100
MAIN_THREAD, BACKWARD_THREAD = 4100, 4172
COMPUTE_STREAM, NCCL_STREAM = 7, 20
SMS = 132
BF16, FLOAT, LONG = "c10::BFloat16", "float", "long int"


@dataclass(frozen=True)
class Tensor:
    dims: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: str

    def t(self) -> "Tensor":
        return Tensor(self.dims[::-1], self.strides[::-1], self.dtype)

    @property
    def bytes(self) -> int:
        return math.prod(self.dims) * {BF16: 2, FLOAT: 4, LONG: 8}[self.dtype]


def tensor(*dims: int, dtype: str = BF16) -> Tensor:
    return Tensor(dims, tuple(math.prod(dims[at + 1 :]) for at in range(len(dims))), dtype)


def recorded(value: Any) -> tuple[str, str, Any, Any]:
    """An argument's concrete value, type, strides and dims, as record_shapes=True gives them."""
    if isinstance(value, Tensor):
        return "", value.dtype, value.strides, value.dims
    if isinstance(value, list) and isinstance(value[0], Tensor):
        return "", "TensorList", [item.strides for item in value], [item.dims for item in value]
    if value is None:
        return "", "", [], []
    text = str(value).removesuffix("0") if isinstance(value, float) else str(value)
    return text, "ScalarList" if isinstance(value, list) else "Scalar", [], []


def micros(nanoseconds: int) -> str:
    return f"{nanoseconds // 1000}.{nanoseconds % 1000:03}"


class Recorder:
    def __init__(self) -> None:
        self.random = random.Random(0)
        self.start_ns = self.now_ns = 5_204_113_907_000_000
        self.thread = MAIN_THREAD
        self.stream_free_ns = {COMPUTE_STREAM: 0, NCCL_STREAM: 0}
        self.events: list[str] = []
        self.last_ids = {"external": 0, "correlation": 100, "python": 0, "fwdbwd": 0}
        self.open_ops: list[int] = []
        self.open_frames: list[int] = []
        self.module_ids: dict[str, int] = {}

    def next_id(self, kind: str) -> int:
        self.last_ids[kind] += 1
        return self.last_ids[kind]

    def jitter_ns(self, us: float, spread: float) -> int:
        return round(1000 * us * (1 + spread * self.random.random()))

    def work(self, us: float) -> None:
        """Lets the host's clock run."""
        self.now_ns += self.jitter_ns(us, 0.2)

    def add(self, head: Args, start_ns: int, end_ns: int | None, args: Args | None) -> None:
        text = f'  {{\n    {json.dumps(head)[1:-1]},\n    "ts": {micros(start_ns)}'
        if end_ns is not None:
            text += f', "dur": {micros(end_ns - start_ns)}'
        if args is not None:
            text += f',\n    "args": {{\n      {json.dumps(args)[1:-1]}\n    }}'
        self.events.append(text + "\n  }")

    def flow(self, cat: str, flow_id: int, phase: str, pid: int, tid: int, time_ns: int) -> None:
        head = {"ph": phase, "id": flow_id, "pid": pid, "tid": tid, "cat": cat, "name": cat}
        self.add(head | ({"bp": "e"} if phase == "f" else {}), time_ns, None, None)

    @contextmanager
    def span(self, cat: str, name: str, args: Args, own_us: float) -> Iterator[int]:
        start_ns = self.now_ns
        self.work(0.7 * own_us)
        yield start_ns
        self.work(0.3 * own_us)
        head = {"ph": "X", "cat": cat, "name": name, "pid": PID, "tid": self.thread}
        self.add(head, start_ns, self.now_ns, args)
        self.work(1)

    @contextmanager
    def op(self, name: str, inputs: Sequence[Any] = (), extra: Args | None = None) -> Iterator[int]:
        """Yields the op's start."""
        op_id = self.next_id("external")
        args: Args = {"External id": op_id, "Record function id": 0}
        if inputs:
            keys = ("Concrete Inputs", "Input type", "Input Strides", "Input Dims")
            args |= zip(keys, zip(*map(recorded, inputs), strict=True), strict=True)
        self.open_ops.append(op_id)
        with self.span("cpu_op", name, args | (extra or {}) | {"Ev Idx": op_id - 1}, 9) as start_ns:
            yield start_ns
        self.open_ops.pop()

    @contextmanager
    def annotation(self, name: str) -> Iterator[None]:
        with self.span("user_annotation", name, {"External id": self.next_id("external")}, 10):
            yield

    @contextmanager
    def module(self, name: str) -> Iterator[None]:
        args = {
            "Python parent id": self.open_frames[-1] if self.open_frames else None,
            "Python id": (frame := self.next_id("python")),
            "Python module id": self.module_ids.setdefault(name, len(self.module_ids)),
        }
        self.open_frames.append(frame)
        with self.span("python_function", f"nn.Module: {name}", args, 8):
            yield
        self.open_frames.pop()

    def gpu_event(self, api: str, cat: str, name: str, us: float, stream: int, args: Args) -> None:
        ids = {"External id": self.open_ops[-1], "correlation": self.next_id("correlation")}
        api_cat = "cuda_runtime" if api.startswith("cuda") else "cuda_driver"
        with self.span(api_cat, api, ids, 5) as launch_ns:
            start_ns = max(self.now_ns + 4000, self.stream_free_ns[stream] + self.jitter_ns(1, 0.5))
            self.stream_free_ns[stream] = end_ns = start_ns + self.jitter_ns(us, 0.02)
            if "Pageable" in name:
                self.now_ns = end_ns
        self.flow("ac2g", ids["correlation"], "s", PID, self.thread, launch_ns)
        head = {"ph": "X", "cat": cat, "name": name, "pid": 0, "tid": stream}
        self.add(head, start_ns, end_ns, ids | {"device": 0, "context": 1, "stream": stream} | args)
        self.flow("ac2g", ids["correlation"], "f", 0, stream, start_ns)

    def kernel(
        self,
        name: str,
        us: float,
        blocks: int,
        threads: int = 128,
        registers: int = 32,
        shared_bytes: int = 0,
        api: str = "cudaLaunchKernel",
        stream: int = COMPUTE_STREAM,
        extra: Args | None = None,
    ) -> None:
        args = {
            "queued": 0,
            "registers per thread": registers,
            "shared memory": shared_bytes,
            "blocks per SM": round(blocks / SMS, 6),
            "warps per SM": round(blocks * threads / 32 / SMS, 6),
            "grid": [blocks, 1, 1],
            "block": [threads, 1, 1],
        }
        self.gpu_event(api, "kernel", name, us, stream, args | (extra or {}))

    def copy(self, kind: str, size: int, us: float) -> None:
        """A copy, and the wait for it that a blocking transfer makes."""
        args = {"bytes": size, "memory bandwidth (GB/s)": round(size / us / 1000, 6)}
        self.gpu_event("cudaMemcpyAsync", "gpu_memcpy", f"Memcpy {kind}", us, COMPUTE_STREAM, args)
        ids = {"External id": self.open_ops[-1], "correlation": self.next_id("correlation")}
        with self.span("cuda_runtime", "cudaStreamSynchronize", ids, 4):
            self.now_ns = max(self.now_ns, self.stream_free_ns[COMPUTE_STREAM])

    def wait(self, stream: int, other: int) -> None:
        self.stream_free_ns[stream] = max(self.stream_free_ns[stream], self.stream_free_ns[other])

    def label(self, kind: str, pid: int, tid: int, args: Args) -> None:
        self.add({"name": kind, "ph": "M", "pid": pid, "tid": tid}, self.start_ns, None, args)

    def finish(self, metadata: Args) -> str:
        for pid, place in ((PID, "CPU"), (0, "GPU 0")):
            self.label("process_name", pid, 0, {"name": "python (synthetic)"})
            self.label("process_labels", pid, 0, {"labels": place})
            self.label("process_sort_index", pid, 0, {"sort_index": pid or 5_000_000})
        for tid, role in ((MAIN_THREAD, "python"), (BACKWARD_THREAD, "pt_autograd_0")):
            self.label("thread_name", PID, tid, {"name": f"thread {tid} ({role})"})
        for stream in self.stream_free_ns:
            self.label("thread_name", 0, stream, {"name": f"stream {stream} "})
        whole = {"ph": "X", "cat": "Trace", "pid": "Spans", "tid": "PyTorch Profiler"}
        self.add(whole | {"name": "PyTorch Profiler (0)"}, self.start_ns, self.now_ns, {})
        end = {"name": "Record Window End", "ph": "i", "s": "g", "pid": "", "tid": ""}
        self.add(end, self.now_ns, None, None)
        keys = "".join(f'  "{key}": {json.dumps(value)},\n' for key, value in metadata.items())
        events = ",\n".join(self.events)
        return f'{{\n{keys}  "traceEvents": [\n{events}\n  ],\n  "traceName": "synthetic"\n}}\n'

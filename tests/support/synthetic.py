"""Builds small synthetic traces in Kineto's layout."""

import json

H100 = {
    "id": 0,
    "name": "NVIDIA H100 80GB HBM3",
    "totalGlobalMem": 85_029_158_912,
    "computeMajor": 9,
    "computeMinor": 0,
    "numSms": 132,
}
BF16 = "c10::BFloat16"


def inputs(dims, types=None, strides=None, concrete=None):
    """The args that record_shapes=True gives an op. Tensors are bf16 unless `types` says."""
    args = {"Input Dims": dims, "Input type": types or [BF16] * len(dims)}
    if strides is not None:
        args["Input Strides"] = strides
    if concrete is not None:
        args["Concrete Inputs"] = concrete
    return args


class SyntheticTrace:
    def __init__(self, device=H100, **metadata):
        self.metadata = {"schemaVersion": 1, "deviceProperties": [device], **metadata}
        self.events = []
        self.last_id = 0

    def add(self, cat, name, ts, dur, args=None, pid=100, tid=100):
        event = {"ph": "X", "cat": cat, "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur}
        event["args"] = dict(args or {})
        self.events.append(event)
        return event

    def next_id(self):
        self.last_id += 1
        return self.last_id

    def op(self, name, ts, dur, args=None, cat="cpu_op", **where):
        return self.add(
            cat, name, ts, dur, {"External id": self.next_id(), **(args or {})}, **where
        )

    def annotation(self, name, ts, dur, **where):
        return self.op(name, ts, dur, cat="user_annotation", **where)

    def launch(self, ts, name="cudaLaunchKernel", dur=1, **where):
        return self.add("cuda_runtime", name, ts, dur, {"correlation": self.next_id()}, **where)

    def kernel(self, name, ts, dur, launch=None, args=None, cat="kernel", stream=7, device=0):
        correlation = launch["args"]["correlation"] if launch else self.next_id()
        args = {"device": device, "stream": stream, "correlation": correlation, **(args or {})}
        return self.add(cat, name, ts, dur, args, pid=device, tid=stream)

    def call(self, op, args, ts, kernel, gpu_dur, gpu_ts=None, **kernel_options):
        """An op of 8 us, its launch, and one kernel, which is returned."""
        self.op(op, ts, 8, args)
        start = ts + 10 if gpu_ts is None else gpu_ts
        return self.kernel(kernel, start, gpu_dur, self.launch(ts + 2), **kernel_options)

    def document(self):
        return {**self.metadata, "traceEvents": self.events}

    def save(self, path):
        path.write_text(json.dumps(self.document(), indent=1))
        return path

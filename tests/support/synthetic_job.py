"""Simulates the ranks of a data-parallel job, and writes their synthetic traces."""

import random
from dataclasses import dataclass, field

from synthetic import SyntheticTrace, inputs

START_US = 1_000_000
GEMM_US = 400
TRANSFER_US = 300
NCCL_KERNEL = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"


@dataclass
class Fault:
    """What a rank does differently before each collective, at a cost of `delay_us`."""

    cause: str  # slower_kernels, more_work or late_cpu
    delay_us: float = GEMM_US


@dataclass
class SyntheticJob:
    ranks: int = 4
    steps: range = range(5, 8)
    layers: int = 3
    faults: dict = field(default_factory=dict)  # By rank.
    offsets_us: dict = field(default_factory=dict)  # By rank.
    groups: list | None = None  # Lists of ranks, which the layers take turns with.
    hosts: dict = field(default_factory=dict)
    jitter_us: float = 0
    start_us: float = START_US
    numbered: bool = False  # Records `Seq`.
    seed: int = 0

    @property
    def collectives(self):
        return len(self.steps) * self.layers

    def traces(self):
        self.random = random.Random(self.seed)
        self.built = [self.new_trace(rank) for rank in range(self.ranks)]
        self.now = [self.start_us] * self.ranks
        self.sequence = 0
        for step in self.steps:
            began = list(self.now)
            for layer in range(self.layers):
                self.layer(layer)
            for trace, start, end in zip(self.built, began, self.now, strict=True):
                trace.annotation(f"ProfilerStep#{step}", start, end - start - 1)
        for rank, trace in enumerate(self.built):
            for event in trace.events:
                event["ts"] = round(event["ts"] + self.offsets_us.get(rank, 0), 3)
        return self.built

    def save(self, folder, name="rank-{}.json"):
        return save_traces(self.traces(), folder, name)

    def new_trace(self, rank):
        trace = SyntheticTrace(distributedInfo={"rank": rank, "world_size": self.ranks})
        if rank in self.hosts:
            trace.metadata["host_name"] = self.hosts[rank]
        return trace

    def layer(self, layer):
        partitions = self.groups or [[list(range(self.ranks))]]
        which = layer % len(partitions)
        self.sequence += 1
        for index, members in enumerate(partitions[which]):
            arrivals = {rank: self.compute(rank) for rank in members}
            end = max(start for _, start in arrivals.values()) + TRANSFER_US
            args = collective_args(f"{which}{index}", members, (1 + layer) << 20)
            if self.numbered:
                args["Seq"] = self.sequence
            for rank, (launch, start) in arrivals.items():
                trace, took = self.built[rank], round(end - start, 3)
                kernel = trace.call("record_param_comms", args, launch, NCCL_KERNEL, took, start)
                kernel["args"].update(args)
                self.now[rank] = end + 10

    def compute(self, rank):
        """Returns when the rank launches its collective, and when that starts."""
        trace, cpu = self.built[rank], self.now[rank] + 1
        fault = self.faults.get(rank, Fault("none"))
        durations = [GEMM_US + round(self.random.uniform(0, self.jitter_us), 3)]
        if fault.cause == "slower_kernels":
            durations[0] += fault.delay_us
        elif fault.cause == "more_work":
            durations.append(fault.delay_us)
        elif fault.cause == "late_cpu":
            trace.annotation("load_batch", cpu, fault.delay_us)
            cpu += fault.delay_us
        gpu = cpu + 10
        for duration in durations:
            trace.call("aten::mm", inputs([[4096, 4096]] * 2), cpu, "gemm", duration, gpu)
            cpu, gpu = cpu + 10, gpu + duration
        return cpu, gpu


def collective_args(group, members, elements, name="allreduce"):
    return {
        "Collective name": name,
        "dtype": "Float",
        "In msg nelems": elements,
        "Out msg nelems": elements,
        "Group size": len(members),
        "Process Group Name": group,
        "Process Group Ranks": str(members),
    }


def nccl_kernels(events):
    found = [e for e in events if e.get("cat") == "kernel" and "nccl" in e["name"]]
    return sorted(found, key=lambda event: event["ts"])


def save_traces(traces, folder, name="rank-{}.json"):
    for rank, trace in enumerate(traces):
        path = folder / name.format(rank)
        path.parent.mkdir(parents=True, exist_ok=True)
        trace.save(path)
    return folder

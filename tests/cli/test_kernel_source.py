"""Which source a kernel gets. The forms of logs are tested in tests/libtrace/sources."""

import gzip
import json
import os
import re
from dataclasses import replace

import pytest
from inductor_log import Kernel, logged
from synthetic import SyntheticTrace

ONE, TWO = Kernel(addend=1), Kernel(addend=2)
NAME = ONE.name


@pytest.fixture
def annotate(tracecost, tmp_path):
    """Returns each kernel's code, or None, and standard error."""

    def run(trace, *logs):
        flags = []
        for index, log in enumerate(logs):
            if isinstance(log, str):
                (tmp_path / f"{index}.log").write_text(log)
                log = tmp_path / f"{index}.log"
            flags += ["--log", log]
        done = tracecost("annotate", trace.save(tmp_path / "trace.json"), *flags, "-o", "-")
        events = json.loads(done.stdout)["traceEvents"]
        codes = [event["args"].get("triton_code") for event in events if event["cat"] == "kernel"]
        return codes, done.stderr

    return run


def launches(*op_args, op=NAME, kernel=NAME, **metadata):
    trace = SyntheticTrace(**metadata)
    for index, args in enumerate(op_args):
        trace.call(op, args, 1000 + 100 * index, kernel, 5)
    return trace


def test_hash_and_file_tell_namesakes_apart(annotate):
    trace = launches({"kernel_hash": TWO.hash}, {"kernel_file": f"/elsewhere/{ONE.hash}.py"})
    assert annotate(trace, logged(ONE), logged(TWO))[0] == [TWO.block, ONE.block]


def test_namesakes_without_evidence_get_no_code(annotate):
    codes, stderr = annotate(launches({}), logged(ONE) + logged(TWO))
    assert codes == [None]
    assert "ambiguous" in stderr and NAME in stderr


def test_a_kernel_defined_twice_alike_is_not_ambiguous(annotate):
    again = logged(ONE).replace("torchinductor_user", "other").replace("[x]", "[y]")
    log = logged(ONE) + again + logged(replace(ONE, device=1))
    assert annotate(launches({}), log)[0] == [ONE.block]


def test_recorded_inputs_tell_namesakes_apart(annotate):
    kernels = [ONE, Kernel(elements=200), Kernel(dtype="bf16")]
    trace = launches(*(kernel.inputs for kernel in kernels), Kernel(elements=300).inputs)
    codes, _ = annotate(trace, "".join(map(logged, kernels)))
    assert codes == [*(kernel.block for kernel in kernels), None]


def test_graph_and_direction_tell_namesakes_apart(annotate):
    trace = launches({}, {}, {}, {})
    for index, compile_id in enumerate(["0/0", "1/0"]):
        number = {"Sequence number": index}
        trace.op(f"Torch-Compiled Region: {compile_id}", 990 + 100 * index, 50)
        trace.op("CompiledFunction", 995 + 100 * index, 40, {**number, "Fwd thread id": 0})
        trace.op("CompiledFunctionBackward", 1295 - 100 * index, 40, {**number, "Fwd thread id": 1})
    kernels = [Kernel(addend=addend) for addend in range(4)]
    graphs = [("0_forward", "0/0"), ("1_forward", "1/0"), ("1_backward", "1/0")]
    graphs.append(("0_backward", "0/0"))
    logs = [
        logged(kernel, graph=graph, compile_id=compile_id)
        for kernel, (graph, compile_id) in zip(kernels, graphs, strict=True)
    ]
    assert annotate(trace, *logs)[0] == [kernel.block for kernel in kernels]
    assert annotate(trace, logs[0])[0] == [kernels[0].block, None, None, None]


def test_rank_or_process_tells_namesakes_apart(annotate):
    by_rank = logged(ONE, rank=0) + logged(TWO, rank=1)
    assert annotate(launches({}, distributedInfo={"rank": 1}), by_rank)[0] == [TWO.block]
    assert annotate(launches({}), logged(ONE, pid=99) + logged(TWO, pid=100))[0] == [TWO.block]


def test_a_debug_folders_name_gives_the_process(annotate, tmp_path):
    for pid, kernel in ((99, ONE), (100, TWO)):
        folder = tmp_path / f"debug/run_2025_01_02-pid_{pid}/model__0_forward_1.0"
        folder.mkdir(parents=True)
        (folder / "output_code.py").write_text(kernel.block)
    assert annotate(launches({}), tmp_path / "debug")[0] == [TWO.block]


def test_a_log_of_another_run_gives_no_code(annotate):
    codes, stderr = annotate(launches({"kernel_hash": TWO.hash}), logged(ONE))
    assert codes == [None]
    assert "another hash" in stderr


def test_a_log_of_another_gpu_of_the_job_gives_code(annotate):
    trace = SyntheticTrace()
    trace.call(NAME, {"kernel_hash": replace(ONE, device=3).hash}, 1000, NAME, 5, device=3)
    assert annotate(trace, logged(ONE))[0] == [ONE.block]


def test_a_cut_off_kernel_is_not_replaced_by_its_namesake(annotate):
    trace = launches({}, {"kernel_hash": ONE.hash}, {"kernel_hash": TWO.hash})
    codes, stderr = annotate(trace, logged(ONE) + logged(TWO)[:-150])
    assert codes == [None, ONE.block, None]
    assert "cut off" in stderr
    assert annotate(launches({}), logged(ONE), logged(ONE)[:-150])[0] == [ONE.block]


@pytest.mark.parametrize("gpu_name", ["triton_", "triton__0d1de", "triton_.kd"])
def test_kernels_all_named_triton_go_by_their_op(annotate, gpu_name):
    kernels = [Kernel(f"triton_poi_fused_{index}", "triton_") for index in range(3)]
    trace = SyntheticTrace()
    for index, kernel in enumerate(kernels):
        trace.call(kernel.name, {}, 1000 + 100 * index, gpu_name, 5)
    trace.kernel(gpu_name, 2000, 5)
    codes, _ = annotate(trace, logged(*kernels[:2]))
    assert codes == [kernels[0].block, kernels[1].block, None, None]


def test_kernels_without_a_launcher_go_by_name(annotate):
    trace = SyntheticTrace()
    trace.op("CompiledFunction", 1000, 50)
    replay = trace.launch(1010, "cudaGraphLaunch")
    trace.kernel(NAME, 1020, 5, replay)
    trace.kernel("sgemm", 1030, 5, replay)
    trace.kernel(NAME, 1040, 5)
    assert annotate(trace, logged(ONE))[0] == [ONE.block, None, ONE.block]


def test_another_kernel_inside_a_launcher_gets_no_code(annotate):
    trace = launches({"kernel_hash": ONE.hash}, kernel="vectorized_elementwise_kernel")
    assert annotate(trace, logged(ONE))[0] == [None]


def test_kernel_file_is_read_only_without_a_log(annotate, tmp_path):
    path = tmp_path / f"{ONE.hash}.py"
    path.write_text(ONE.source)
    trace = launches({"kernel_file": str(path)})
    assert annotate(trace)[0] == [ONE.source]
    codes, stderr = annotate(trace, "loss 0.25\n")
    assert codes == [None]
    assert "holds no inductor kernel" in stderr


def test_kernel_file_pulls_in_no_other_file(annotate, tmp_path):
    own = tmp_path / "model.py"
    own.write_text(ONE.source)
    paths = [tmp_path / f"{Kernel(addend=addend).hash}.py" for addend in range(7)]
    paths[0].write_text("password = 'x'\n")
    paths[1].write_text("import triton\n@triton.jit\ndef mine(x):\n    pass\n")
    paths[2].write_text("import torch\n" + ONE.block)
    paths[3].symlink_to(own)
    paths[4].mkdir()
    os.mkfifo(paths[5])
    trace = launches(*({"kernel_file": str(path)} for path in [own, *paths]))
    assert annotate(trace)[0] == [None] * 8


def test_a_cache_folder_prefers_the_commented_block(annotate, tmp_path):
    cache = tmp_path / "cache"
    cache.mkdir()
    for kernel in (ONE, TWO):
        (cache / f"{kernel.hash}.py").write_text(kernel.source)
    (cache / f"c{'z' * 51}.py").write_text("import torch\n" + ONE.block)
    trace = launches({"kernel_hash": ONE.hash}, {"kernel_hash": TWO.hash})
    assert annotate(trace, cache)[0] == [ONE.block, TWO.source]


def test_real_cpu_kernels_get_their_code(tracecost, testdata, tmp_path):
    sample, once, twice = testdata / "compiled_cpu", tmp_path / "1.json", tmp_path / "2.json"
    tracecost("annotate", sample / "trace.json.gz", "--log", sample / "output_code.log", "-o", once)
    events = json.loads(once.read_text())["traceEvents"]
    kernels = [event for event in events if event["name"].startswith("graph_0_cpp_fused")]
    assert len(kernels) == 8
    for kernel in kernels:
        assert f'"{kernel["name"]}"' in kernel["args"]["cpp_code"]
    tracecost("annotate", once, "-o", twice)
    assert twice.read_bytes() == once.read_bytes()


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("output_code_fp8", 13),
        ("output_code_two_graphs", 2),
        ("torch_trace_2024", 2),
        ("torch_trace_collectives", 5),
        ("torch_trace_provenance", 3),
    ],
)
def test_real_logs_yield_their_kernels(annotate, corpus, tmp_path, name, count):
    log = corpus / "logs" / f"{name}.log"
    text = re.sub(r"(?m)^\t", "", log.read_text())
    blocks = re.findall(r"(?ms)^# kernel path: .*?^''', device_str='cuda'\)\n", text)
    assert len(blocks) == count
    trace = SyntheticTrace()
    for index, block in enumerate(blocks):
        op, function = re.search(r"(\w+) = async_compile.triton\('(\w+)'", block).groups()
        trace.call(op, {"kernel_file": block.split()[3]}, 1000 + 100 * index, function, 5)
    packed = tmp_path / "log.gz"
    packed.write_bytes(gzip.compress(log.read_bytes()))
    assert annotate(trace, packed)[0] == blocks

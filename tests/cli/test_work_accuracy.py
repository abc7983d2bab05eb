"""The counted work against published figures and PyTorch's own counter."""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[2] / "benchmarks/accuracy"))

import corpus_work


def test_flops_equal_the_published_ones_but_for_the_bias(tracecost, corpus):
    assert set(corpus_work.compare_published(tracecost.path, corpus)) == {"equal", "bias"}


def test_ops_with_recorded_inputs_have_an_estimate(tracecost, corpus_trace):
    coverage = corpus_work.coverage_of(tracecost.path, corpus_trace)
    assert coverage.missed_us.total() <= 0.02 * coverage.covered_us, coverage.missed_us


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_flops_of_a_training_step_equal_pytorchs_count(tracecost, device):
    torch = pytest.importorskip("torch")
    import flop_counter

    nn = torch.nn
    with torch.device(device):
        stem = nn.Sequential(
            nn.Conv2d(3, 8, 3, stride=2),
            nn.BatchNorm2d(8),
            nn.ConvTranspose2d(8, 6, 2, stride=2),
            nn.Flatten(2),
        )
        block = nn.TransformerEncoderLayer(36, 4, 20, dropout=0.1, batch_first=True)
        images = torch.ones(2, 3, 7, 7)

    def step():
        block(stem(images)).sum().backward()

    traced = flop_counter.traced_flops(tracecost.path, step)
    assert set(traced) == {"gemm", "attention", "conv"}
    assert sum(traced.values()) == flop_counter.counted_flops(step)

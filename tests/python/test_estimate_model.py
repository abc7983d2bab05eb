import pytest
from tracecost import TracecostError, estimate_model

pytestmark = pytest.mark.slow


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def nn(torch):
    return torch.nn


def by_name(result):
    return {row["name"]: row for row in result.rows}


def two_layers(nn):
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.ModuleList(
                [nn.Linear(7, 11, bias=False), nn.Linear(11, 13, bias=False)]
            )

        def forward(self, x):
            self.last_input = x
            return {"y": self.layers[1](self.layers[0](x))}

    return Net()


def test_flops_and_time_per_module_and_pass(torch, nn, capsys):
    result = estimate_model(two_layers(nn), torch.ones(5, 7), device="h100-sxm")
    rows = by_name(result)
    assert list(rows) == ["", "layers", "layers.0", "layers.1"]
    first, second = 2 * 5 * 7 * 11, 2 * 5 * 11 * 13
    assert (rows["layers.0"]["forward_flops"], rows["layers.0"]["backward_flops"]) == (first, first)
    assert rows["layers.1"]["backward_flops"] == 2 * second
    assert result.totals["flops"] == rows["layers"]["flops"] == 2 * first + 3 * second
    assert 0 < rows["layers.1"]["forward_us"] < rows["layers.1"]["backward_us"]
    assert "layers.1" in capsys.readouterr().out


def test_the_model_is_left_as_it_was(torch, nn):
    model = two_layers(nn)
    estimate_model(model, torch.ones(5, 7))
    assert not hasattr(model, "last_input") and not model._forward_hooks
    assert all(weight.grad is None and not weight.is_meta for weight in model.parameters())


def test_a_compiled_model_is_estimated_as_written(torch, nn):
    result = estimate_model(
        torch.compile(two_layers(nn)), torch.ones(5, 7), backward=False, depth=2
    )
    assert list(by_name(result)) == ["", "_orig_mod", "_orig_mod.layers"]
    assert result.totals["flops"] == 2 * 5 * 7 * 11 + 2 * 5 * 11 * 13


@pytest.mark.parametrize("fake", [False, True])
def test_weights_need_no_memory(torch, nn, fake):
    from torch._subclasses import FakeTensorMode

    size = 1 << 20
    with FakeTensorMode() if fake else torch.device("meta"):
        model, x = nn.Linear(size, size, bias=False), torch.empty(2, size)
    assert estimate_model(model, x).totals["forward_flops"] == 2 * 2 * size * size


def test_a_transformer_is_covered_and_its_attention_is_fused(torch, nn):
    with torch.device("meta"):
        layer = nn.TransformerEncoderLayer(256, 4, batch_first=True)
        model = nn.Sequential(nn.Embedding(99, 256), nn.RMSNorm(256), layer).bfloat16()
    result = estimate_model(model, torch.zeros(1, 8192, dtype=torch.long))
    assert result.warnings == []
    rows = by_name(result)
    assert rows["2.self_attn"]["forward_flops"] == pytest.approx(
        4 * 8192 * 8192 * 256 + 8 * 8192 * 256 * 256, rel=0.01
    )
    assert rows["2.self_attn"]["bytes"] < 4 * 8192 * 8192 * 2  # The scores are never stored.
    assert rows["1"]["bytes"] == pytest.approx(5 * 8192 * 256 * 2, rel=0.01)


def test_a_checkpoint_is_recomputed_in_the_backward_pass(torch, nn):
    from torch.utils.checkpoint import checkpoint

    class Checkpointed(nn.Linear):
        def forward(self, x):
            return checkpoint(super().forward, x, use_reentrant=True)

    model = Checkpointed(7, 11, bias=False)
    totals = estimate_model(model, torch.ones(5, 7, requires_grad=True)).totals
    assert totals["backward_flops"] == 3 * totals["forward_flops"] == 3 * 2 * 5 * 7 * 11


def test_a_new_tensor_costs_its_fill(torch, nn):
    class Zeros(nn.Module):
        def forward(self):
            return torch.zeros(7, 11)

    assert estimate_model(Zeros()).totals["bytes"] == 7 * 11 * 4


def test_only_ids_and_masks_have_values(torch, nn):
    class Branching(nn.Linear):
        def forward(self, x, mask):
            return super().forward(x) if mask.all() else x

    model, x = Branching(7, 11), torch.ones(5, 7)
    result = estimate_model(model, x, kwargs={"mask": torch.ones(5, dtype=torch.bool)})
    assert result.totals["forward_flops"] >= 2 * 5 * 7 * 11
    with pytest.raises(TracecostError, match="shapes alone"):
        estimate_model(model, x, x)


def test_only_rank_0_prints(torch, nn, monkeypatch, capsys):
    from torch.testing._internal.distributed.fake_pg import FakeStore

    torch.distributed.init_process_group("fake", rank=1, world_size=2, store=FakeStore())
    try:
        assert estimate_model(two_layers(nn), torch.ones(5, 7)).rows
    finally:
        torch.distributed.destroy_process_group()
    assert capsys.readouterr().out == ""


def test_benchmark_mode_replays_the_ops(torch, nn):
    model = nn.Sequential(nn.Linear(512, 512), nn.Linear(512, 1))
    result = estimate_model(model, torch.ones(256, 512), mode="benchmark", backend="cpu", iters=3)
    rows = by_name(result)
    assert rows["0"]["forward_us"] > 0 and rows["1"]["backward_us"] > 0
    assert rows[""]["replayed_us"] == pytest.approx(
        rows["0"]["replayed_us"] + rows["1"]["replayed_us"]
    )

"""PyTorch's tensors, and transformers' own RoPE. Skipped without them."""

import importlib

import fastrope
import numpy as np
import pytest
from formula import base_frequencies, turn

torch = pytest.importorskip("torch")

PLAN = fastrope.make_plan(16, 500.0, "half")
POSITIONS = torch.tensor([[3000], [21000]]) + torch.arange(8)
LLAMA3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
YARN = {"rope_type": "yarn", "factor": 4.0}
TRAINED = {"original_max_position_embeddings": 8192, "rope_theta": 5e5}
MODELS = {
    **dict.fromkeys(["mistral", "mixtral", "qwen2", "gemma2", "phi3", "gpt_neox", "gpt_oss"]),
    **dict.fromkeys(["cohere", "glm4", "olmo2", "granite", "helium"]),
    "llama": LLAMA3 | TRAINED,
    "qwen3": YARN | TRAINED,
}


def random(*shape, dtype=torch.float32):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0)).to(dtype)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
def test_rotates_a_view_in_place(dtype):
    x = random(2, 8, 4, 16, dtype=dtype)
    positions = POSITIONS[0].expand(2, -1)
    expected = turn(x.double().numpy(), positions.numpy()[..., None] * base_frequencies(16, 500.0))
    expected[:, :, 0] = x[:, :, 0].double().numpy()
    fastrope.rotate(PLAN, positions, x.transpose(1, 2)[:, 1:], layout="bhsd")
    np.testing.assert_allclose(x.double(), expected, rtol=torch.finfo(dtype).eps / 2, atol=1.5e-6)


def test_autograd_is_not_gone_around():
    before = random(2, 8, 4, 16).requires_grad_()
    with pytest.raises(TypeError, match="detach"):
        fastrope.rotate(PLAN, POSITIONS, before, layout="bshd")
    after = before.detach().clone()
    fastrope.rotate(PLAN, POSITIONS, after, layout="bshd")
    assert fastrope.check(PLAN, POSITIONS, before, after, layout="bshd")


def test_a_sparse_tensor_is_refused():
    with pytest.raises(TypeError, match="strided"):
        fastrope.rotate(PLAN, POSITIONS, random(2, 8, 4, 16).to_sparse(), layout="bshd")


def test_an_expanded_tensor_is_not_written():
    with pytest.raises(fastrope.Error, match="overlap"):
        fastrope.rotate(PLAN, POSITIONS, random(2, 8, 1, 16).expand(2, 8, 4, 16), layout="bshd")


class Transformers:
    def __init__(self, model_type, **changes):
        transformers = pytest.importorskip("transformers")
        rope = MODELS[model_type]
        settings = {"rope_parameters": dict(rope), "max_position_embeddings": 32768} if rope else {}
        self.config = transformers.AutoConfig.for_model(model_type, **settings)
        self.config.rope_parameters.update(changes)
        self.code = importlib.import_module(
            f"transformers.models.{model_type}.modeling_{model_type}"
        )
        (embedding,) = (v for k, v in vars(self.code).items() if k.endswith("RotaryEmbedding"))
        self.embedding = embedding(self.config)

    def __call__(self, q, positions=POSITIONS):
        return self.code.apply_rotary_pos_emb(q, q, *self.embedding(q, positions))[0]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("model_type", MODELS)
def test_transformers_passes_and_broken_copies_are_named(model_type, dtype):
    rope = Transformers(model_type)
    plan = fastrope.load(rope.config).plan(layer=0)
    positions = POSITIONS * 10  # Far enough for bfloat16 to show the slowest pair.
    q = random(2, 6, 8, plan.head_dim, dtype=dtype)

    def kinds(after):
        report = fastrope.check(plan, positions, q, after, layout="bhsd")
        return [mistake.kind for mistake in report.mistakes]

    assert kinds(rope(q, positions)) == []
    assert kinds(rope(q, positions + 1)) == ["positions_off"]
    assert kinds(rope(q, positions[:1])) == ["another_entrys_positions"]
    assert kinds(rope(q, positions).index_copy(1, torch.tensor([4]), q[:, 4:5])) == ["not_rotated"]
    assert kinds(Transformers(model_type, rope_theta=2e4)(q, positions)) == ["wrong_base"]
    rope.embedding.inv_freq[-1] = 0
    assert kinds(rope(q, positions)) == ["tail_unrotated"]


@pytest.mark.parametrize(
    "model_type, layout", [("qwen3", "doubled"), ("cohere", "repeated"), ("gpt_oss", "separate")]
)
def test_tables_are_those_of_transformers(model_type, layout):
    rope, positions = Transformers(model_type), torch.arange(16).view(2, 8)
    tables = fastrope.cos_sin(fastrope.load(rope.config).plan(layer=0), positions, layout=layout)
    np.testing.assert_allclose(tables, torch.stack(rope.embedding(random(1), positions)), atol=3e-6)

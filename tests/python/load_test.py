import json
from types import MappingProxyType

import fastrope
import numpy as np
import pytest
from formula import base_frequencies
from numpy.testing import assert_allclose

CONFIG = {"model_type": "llama", "head_dim": 64, "rope_theta": 2e5, "num_hidden_layers": 2}
PLAN = fastrope.make_plan(64, 2e5, "half")
DIVISORS = np.arange(1, 33, dtype=np.float32)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_every_source_gives_the_same_plan(tmp_path, encoding):
    file = tmp_path / "config.json"
    file.write_text(json.dumps(CONFIG | {"name": "é"}, ensure_ascii=False), encoding=encoding)
    of_numpy = MappingProxyType(CONFIG | {"head_dim": np.int64(64)})
    for source in [tmp_path, str(tmp_path), file, CONFIG, of_numpy]:
        assert fastrope.load(source).plan(layer=1) == PLAN


def test_layers_by_index_and_by_type():
    model = fastrope.load({"model_type": "gemma3_text", "num_hidden_layers": 6})
    assert [layer.type for layer in model.layers] == 5 * ["sliding_attention"] + ["full_attention"]
    assert model.rotating_types == model.plan_types == ["full_attention", "sliding_attention"]
    assert (model.plan(0).base, model.plan(5).base) == (1e4, 1e6)
    assert model.plan("full_attention") == model.plan(layer=5)
    assert model.softmax_multiplier("full_attention") == model.layers[0].query_scale(9) == 1
    with pytest.raises(fastrope.Error, match="layer types differ"):
        model.plan()
    with pytest.raises(fastrope.NoRopeError, match="no indexer"):
        model.indexer_plan()


def test_a_layer_without_rope():
    model = fastrope.load({"model_type": "smollm3"})
    assert not model.layers[3].rotates
    with pytest.raises(fastrope.NoRopeError, match="layer 3 has no RoPE"):
        model.plan(layer=3)


def test_like_and_pairing():
    unknown = CONFIG | {"model_type": "mine"}
    with pytest.raises(fastrope.Error, match="mine"):
        fastrope.load(unknown)
    assert fastrope.load(unknown, like="llama").plan() == PLAN
    assert fastrope.load(CONFIG, pairing="interleaved").plan().pairing == "interleaved"


def test_bad_files(tmp_path):
    with pytest.raises(FileNotFoundError, match="no config.json"):
        fastrope.load(tmp_path)
    for content in [b'{"model_type": "llama"', b'{"model_type": "\xe9"}', b"\x80\xff", b""]:
        (tmp_path / "config.json").write_bytes(content)
        with pytest.raises(fastrope.Error, match="JSON"):
            fastrope.load(tmp_path)


def write_gguf(path, **options):
    writer = pytest.importorskip("gguf").GGUFWriter(path, "llama", **options)
    writer.add_block_count(2)
    writer.add_context_length(8192)
    writer.add_embedding_length(256)
    writer.add_head_count([4, 4])
    writer.add_rope_freq_base(5e5)
    writer.add_token_list(["a", "b"])
    writer.add_tensor("token_embd.weight", np.zeros((2, 256), np.float16))
    writer.add_tensor("rope_freqs.weight", DIVISORS)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return sorted(path.parent.glob("*.gguf"))


@pytest.mark.parametrize("tensors_in_a_shard", [0, 1])
def test_gguf_whole_or_by_any_shard(tmp_path, tensors_in_a_shard):
    files = write_gguf(tmp_path / "model.gguf", split_max_tensors=tensors_in_a_shard)
    assert len(files) == 1 + tensors_in_a_shard
    for file in files:
        plan = fastrope.load(file).plan(layer=1)
        assert plan.pairing == "interleaved"
        assert_allclose(plan.frequencies, base_frequencies(64, 5e5) / DIVISORS, rtol=1e-14)


def test_bad_gguf_files(tmp_path):
    first, second = write_gguf(tmp_path / "model.gguf", split_max_tensors=1)
    with pytest.raises(fastrope.Error, match="leave out pairing"):
        fastrope.load(first, pairing="half")
    second.write_bytes(second.read_bytes()[:-40])
    with pytest.raises(fastrope.Error, match="00002.gguf is not a readable GGUF file"):
        fastrope.load(first)
    second.unlink()
    with pytest.raises(FileNotFoundError, match="00002-of-00002"):
        fastrope.load(first)
    with pytest.raises(fastrope.Error, match="is a shard"):
        fastrope.load(first.rename(tmp_path / "renamed.gguf"))

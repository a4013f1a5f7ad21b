"""A small, ordinary model of each architecture. Keys lack the architecture's prefix."""

BLOCKS, NEXTN, WIDTH = "block_count", "nextn_predict_layers", "embedding_length"
HEADS, KV = "attention.head_count", "attention.head_count_kv"
KEY, VALUE = "attention.key_length", "attention.value_length"
WINDOW, PATTERN = "attention.sliding_window", "attention.sliding_window_pattern"
BASE, SWA_BASE = "rope.freq_base", "rope.freq_base_swa"
DIMS, SECTIONS = "rope.dimension_count", "rope.dimension_sections"
FREQS = "rope_freqs.weight"

NO_ROPE = """arwkv7 bert bloom gpt2 jais jamba jina-bert-v2 kimi-linear mamba mamba2 mpt nemotron_h
    nemotron_h_moe refact rwkv6 rwkv6qwen2 rwkv7 starcoder t5 t5encoder wavtokenizer-dec"""
MLA = "deepseek2 glm-dsa mistral4"
SLIDING = """afmoe cohere2 exaone-moe exaone4 gemma-embedding gemma2 gemma3 gemma3n gemma4 gpt-oss
    mimo2 modern-bert olmo2 plamo3 smallthinker step35"""
EXPERTS = """afmoe arctic bailingmoe bailingmoe2 dbrx deepseek deepseek2 deepseek2-ocr dots1
    ernie4_5-moe exaone-moe glm-dsa glm4moe gpt-oss granitemoe grok grovemoe hunyuan-moe kimi-linear
    lfm2moe llada-moe llama4 mimo2 minimax-m2 mistral4 nemotron_h_moe nomic-bert-moe olmoe phimoe
    qwen2moe qwen35moe qwen3moe qwen3next qwen3vlmoe rnd1 smallthinker step35"""


def period(blocks, every):
    """A sliding pattern whose periods end with their full layer."""
    return [(block + 1) % every != 0 for block in range(blocks)]


def among(architecture, names):
    return architecture in names.split()


def merged(architecture, table):
    """The keys of every row that names the architecture; later rows win."""
    keys = {}
    for names, more in table:
        if names is None or among(architecture, names):
            keys |= more
    return keys


# As the converter writes them. None removes a key.
KEYS = [
    (None, {BLOCKS: 2, "context_length": 32768, WIDTH: 64, HEADS: 2, KV: 2, BASE: 500000.0}),
    (NO_ROPE, {BASE: None}),
    (
        """afmoe apertus arcee arctic baichuan bailingmoe cogvlm cohere2 deci deepseek exaone granite
        granitehybrid granitemoe jais2 llada llama llama-embed llama4 maincoder mistral3 openelm
        pangu-embedded phi3 phimoe smollm3 xverse""",
        {DIMS: 32},
    ),
    ("bailingmoe2 chatglm glm4 glm4moe minimax-m2 nemotron phi2", {DIMS: 16}),
    ("gptneox qwen3next stablelm", {DIMS: 8}),
    (
        """afmoe ernie4_5 exaone-moe falcon-h1 gemma gemma-embedding gemma2 gemma3 gemma3n glm4moe
        gpt-oss grovemoe hunyuan-dense hunyuan_vl mimo2 minimax-m2 mistral3 openelm paddleocr plamo2
        plamo3 qwen3 qwen35 qwen35moe qwen3moe qwen3next qwen3vl qwen3vlmoe rnd1 seed_oss
        smallthinker step35""",
        {KEY: 32, VALUE: 32, WIDTH: 48},  # The head is not the width over the heads.
    ),
    (SLIDING, {BLOCKS: 8, WINDOW: 128}),
    ("gemma-embedding gemma3 gemma3n gemma4 mimo2 modern-bert plamo3 step35", {SWA_BASE: 20000.0}),
    ("exaone-moe gemma4 olmo2", {PATTERN: period(8, 4)}),
    (
        MLA + " kimi-linear",
        {KV: 1, KEY: 56, VALUE: 40, KEY + "_mla": 48, VALUE + "_mla": 24, DIMS: 16}
        | {"attention.kv_lora_rank": 40, "attention.q_lora_rank": 24},
    ),
    ("minicpm3 plm", {KEY: 48, VALUE: 32, "attention.kv_lora_rank": 40, DIMS: 16}),
    ("granitehybrid jamba lfm2 lfm2moe plamo2", {BLOCKS: 4, KV: [0, 2, 0, 2]}),
    ("qwen35 qwen35moe qwen3next", {BLOCKS: 8, "full_attention_interval": 4}),
    ("nemotron_h nemotron_h_moe", {BLOCKS: 3, KV: [0, 2, 0], "feed_forward_length": [0, 0, 32]}),
    ("arwkv7 mamba rwkv6 rwkv7", {HEADS: 0, KV: None}),
    ("qwen35 qwen35moe", {KEY: 64, VALUE: 64, DIMS: 32, SECTIONS: [6, 5, 5, 0]}),
    ("qwen3vl qwen3vlmoe", {SECTIONS: [6, 5, 5, 0]}),
    ("paddleocr qwen2vl", {SECTIONS: [4, 6, 6, 0]}),
    ("llama4 smollm3", {BLOCKS: 8}),
    ("baichuan", {BLOCKS: 32}),
    ("cogvlm", {BASE: 10000.0}),
    ("deepseek2-ocr", {BASE: 10000.0, DIMS: 0}),
    ("exaone4", {BLOCKS: 64, PATTERN: period(64, 4)}),
    ("gemma3n", {BLOCKS: 30, "attention.shared_kv_layers": 10, PATTERN: period(30, 5)}),
    (
        "gemma4",
        {KEY: 32, VALUE: 32, KEY + "_swa": 16, VALUE + "_swa": 16, DIMS: 32, DIMS + "_swa": 16}
        | {"attention.shared_kv_layers": 0},
    ),
    ("granitehybrid", {"rope.scaling.finetuned": True}),
    ("kimi-linear", {BLOCKS: 4, KV: [0, 0, 0, 1]}),
    ("mimo2", {DIMS: 16, VALUE: 16, PATTERN: [0, 1, 1, 1, 1, 0, 1, 1]}),
    ("modern-bert", {PATTERN: 3}),
    ("openelm", {HEADS: [2, 4], KV: [1, 2]}),
    ("plamo3", {PATTERN: 8}),
    ("step35", {HEADS: [2, 4, 4, 4] * 2, PATTERN: [False, True, True, True] * 2}),
    ("wavtokenizer-dec", {BLOCKS: 6}),
]

TENSORS = [("gemma4", {FREQS: [1.0] * 4 + [1e30] * 12})]

# Keys that llama.cpp needs and that have no bearing on RoPE.
FILLER = [
    (None, {"vocab_size": 32, "feed_forward_length": 32}),
    (
        EXPERTS,
        {"expert_count": 2, "expert_used_count": 1, "expert_feed_forward_length": 32}
        | {"expert_shared_count": 1, "expert_gating_func": 2},
    ),
    ("arwkv7 rwkv7", {"attention.gate_lora_rank": 8}),
    ("arwkv7 rwkv6qwen2", {"token_shift_count": 1}),
    ("chameleon", {"vocab_size": 10240}),
    ("mamba2", {"feed_forward_length": 0}),
    ("nemotron_h_moe", {"expert_shared_feed_forward_length": 32}),
    ("nomic-bert-moe", {"moe_every_n_layers": 2}),
    ("plamo2", {"ssm.group_count": 0}),
    ("rwkv6qwen2", {"attention.layer_norm_rms_epsilon": 1e-5}),
    ("wavtokenizer-dec", {"embedding_length_out": 64}),
]

# Values for the keys that llama.cpp asks for by name, by a word in the key. All others get 32.
ON_DEMAND = [
    ("eps", 1e-5),
    ("_scale xielu", 1.0),
    ("clamp_kqv max_alibi_bias", 8.0),
    ("use_parallel_residual", False),
    ("experts_per_group leading_dense expert_shared_count indexer.head_count", 1),
    ("gating_func moe_layer_step time_step_rank ssm.group_count convnext.block_count", 2),
    ("l_cache", 3),
    ("conv_kernel", 4),
    ("posnet.block_count", 6),
    ("group_norm_groups", 8),
    ("state_size posnet.embedding_length convnext.embedding_length features_length", 64),
    ("inner_size", 128),
]


def on_demand(key):
    fitting = (value for words, value in ON_DEMAND if any(w in key for w in words.split()))
    return next(fitting, 32)

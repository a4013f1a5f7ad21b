"""Runs a text model of transformers without weights, up to each layer's attention product.

The model is built on the meta device. Its projections emit a chosen vector and its norms are the
identity, so the config's parsing, the rotary module, the slicing of channels and the choice of
layers are all transformers' own.
"""

import contextlib
import copy
import importlib.util
import inspect
import re
from dataclasses import dataclass
from unittest import mock

import numpy as np
import torch
import transformers
from torch import nn
from transformers.models.auto.configuration_auto import CONFIG_MAPPING
from transformers.models.auto.modeling_auto import MODEL_MAPPING


@dataclass
class Caught(BaseException):
    """Stops a layer. It holds the first head of the query, as [tokens, channels]."""

    query: np.ndarray = None
    softmax_scale: float = None


def load_config(config):
    return CONFIG_MAPPING[config["model_type"]].from_dict(copy.deepcopy(config))


def text_config(config):
    """Goes further than `get_text_config`, which leaves some wrappers as they are."""
    inner = config.get_text_config()
    for key in ("vlm_config", "thinker_config", "decoder_config", "llm_config", "language_config"):
        if inner is config and isinstance(
            getattr(config, key, None), transformers.PreTrainedConfig
        ):
            inner = getattr(config, key)
    is_whole = inner is config or not isinstance(inner, transformers.PreTrainedConfig)
    return config if is_whole else text_config(inner)


def length_of(config):
    """The `max_position_embeddings` of a loaded config, or 0."""
    return getattr(config, "max_position_embeddings", None) or 0


def modeling(config_class):
    name = config_class.__module__.replace(".configuration_", ".modeling_")
    if importlib.util.find_spec(name) is None:  # The type runs on another's code.
        name = MODEL_MAPPING[config_class].__module__
    return importlib.import_module(name)


def is_rotary(cls):
    return (
        inspect.isclass(cls)
        and issubclass(cls, nn.Module)
        and re.search("Rotary|RopePos", cls.__name__)
    )


def parts(module, pattern):
    return [part for part in module.modules() if re.search(pattern, type(part).__name__)]


def attends(layer):
    return bool(
        parts(layer, "^(?!.*(?<!Kimi)(Linear|Lightning|Delta|Cross)).*(Attention|Attn|MLA)")
    )


def model_class(config):
    module = modeling(type(config))
    if module.__package__ != inspect.getmodule(config).__package__:
        return MODEL_MAPPING[type(config)]
    stem = type(config).__name__.removesuffix("Config")

    def hint(cls):
        return getattr(inspect.signature(cls.__init__).parameters.get("config"), "annotation", None)

    def rank(cls):
        name = cls.__name__
        other = hint(cls) not in (type(config), inspect.Parameter.empty)
        return other, name != stem + "Model", not name.endswith(("Model", "Decoder")), "For" in name

    return min(
        (
            cls
            for cls in vars(module).values()
            if inspect.isclass(cls)
            and issubclass(cls, transformers.PreTrainedModel)
            and cls.__module__ == module.__name__
            and {"inputs_embeds", "input_ids"} & set(inspect.signature(cls.forward).parameters)
            and (type(config) in (cls.config_class, hint(cls)) or cls.__name__ == decoder_of(stem))
        ),
        key=rank,
    )


def decoder_of(stem):
    return stem.removesuffix("Module").removesuffix("Text") + "Decoder"


def on_cpu(function):
    def wrapped(*args, **kwargs):
        with torch.device("cpu"):
            return function(*args, **kwargs)

    return wrapped


class FirstProduct(torch.overrides.TorchFunctionMode):
    """Catches the query of an indexer, which has no attention function to replace."""

    def __init__(self, tokens, head_dim):
        super().__init__()
        self.tokens, self.head_dim = tokens, head_dim

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function.__name__ in ("matmul", "einsum", "bmm"):
            query = next(arg for arg in args if torch.is_tensor(arg))
            if query.shape[-1] == self.head_dim and query.dim() > 3 and self.tokens in query.shape:
                query = query.movedim(list(query.shape).index(self.tokens), 0)
                raise Caught(query.flatten(1)[:, : self.head_dim].double().numpy())
        return function(*args, **(kwargs or {}))


class Rig:
    def __init__(self, config):
        self.config, self.module = config, modeling(type(config))
        cls = model_class(config)
        is_eager = hasattr(self.module, "eager_attention_forward") or not cls._supports_sdpa
        config._attn_implementation = "eager" if is_eager else "sdpa"
        with contextlib.ExitStack() as stack:
            stack.enter_context(mock.patch.object(cls, "post_init", lambda self: None))
            for name, member in list(vars(self.module).items()):
                if is_rotary(member):
                    stack.enter_context(
                        mock.patch.object(member, "__init__", on_cpu(member.__init__))
                    )
                elif name == "create_sinusoidal_positions":
                    stack.enter_context(mock.patch.object(self.module, name, on_cpu(member)))
            with torch.device("meta"):
                self.model = cls(config).eval()
        stacks = [m for m in self.model.modules() if isinstance(m, nn.ModuleList) and attends(m)]
        self.layers = max(stacks, key=len)
        self.forwards = [layer.forward for layer in self.layers]
        self.rotaries = [m for m in self.model.modules() if is_rotary(type(m))]
        self.axes = max([1] + [self._axes_of(rotary) for rotary in self.rotaries])
        self.pattern = torch.ones(1, 1)
        self.extra_results = None  # How many values a layer returns after its hidden states.
        for part in self.model.modules():
            self._stub(part)

    @staticmethod
    def _axes_of(rotary):
        if type(rotary).__name__.startswith("NeoMME"):
            return 2
        sections = getattr(rotary, "mrope_section", None) or []
        return len(next(iter(sections.values())) if isinstance(sections, dict) else sections)

    def _stub(self, part):
        name = type(part).__name__
        if isinstance(part, nn.Linear):
            part.forward = lambda hidden, *_, **__: self._emit(hidden, part.out_features)
        elif isinstance(part, nn.Embedding):
            part.forward = lambda ids, *_, **__: torch.zeros(*ids.shape, part.embedding_dim)
        elif "QKNorm" in name:
            part.forward = lambda *args: args
        elif re.search("Norm|L2Clip|Mixer$|MambaDecoderLayer$", name) and not attends(part):
            part.forward = lambda *args, **kwargs: args[0] if args else kwargs["hidden_states"]
        elif hasattr(part, "_attn"):
            part._attn = lambda query, *_, **__: self._catch(query)
        # The rest are single models' own projections, and ways to mix streams of hidden states.
        elif name == "MoshiFlexibleLinear":
            part.forward = lambda hidden, *_: self._emit(hidden, part.weight.shape[1])
        elif name == "JetMoeMoA":
            part.map = lambda hidden: (
                self._emit(hidden, part.hidden_size * part.top_k),
                None,
                None,
            )
        elif name == "ZayaCCAProjection":
            part.forward = lambda hidden, *_: [self._emit(hidden, part.head_dim)[:, :, None]] * 3
        elif re.match("HYV4.*HyperConnection", name, re.IGNORECASE):
            part.forward = lambda streams: (None, streams[:, :, 0])
        for store in (part._parameters, part._buffers):
            for name, value in store.items():
                if value is not None and value.is_meta:  # A broadcast scalar takes no memory.
                    dtype = torch.float32 if value.dtype.is_floating_point else value.dtype
                    store[name] = torch.full((), name != "bias", dtype=dtype).expand(value.shape)

    def _emit(self, hidden, width):
        if hidden.dim() != 3 or hidden.shape[1] != self.tokens:
            return torch.zeros(*hidden.shape[:-1], width)
        heads = -(-width // self.pattern.shape[1])
        row = self.pattern.repeat(1, heads)[:, :width]
        return row.expand(1, self.tokens, width).contiguous()

    def _catch(self, query, scale=None):
        if query.shape[0] > 1 or query.shape[2] != self.tokens:  # This attends over something else.
            return query.transpose(1, 2), None
        raise Caught(query[0, 0].double().numpy(), scale)

    def indexer(self, layer):
        """The layer's indexer, if it has one that is given angles."""
        for part in parts(self.layers[layer], "Indexer$"):
            if "rotary" in inspect.getsource(type(part)):
                return part
        return None

    def run(self, positions, patterns, of_indexer=False):
        """What each layer that `patterns` names makes of its pattern, as a `Caught`.

        `positions` is [tokens, axes]; a pattern is [tokens or 1, channels].
        """
        self.tokens = len(positions)
        with contextlib.ExitStack() as stack:
            replace = lambda *args: stack.enter_context(mock.patch.object(*args))  # noqa: E731
            replace(
                nn.functional,
                "scaled_dot_product_attention",
                lambda query, *_, scale=None, **__: self._catch(query, scale),
            )
            if hasattr(self.module, "eager_attention_forward"):
                replace(
                    self.module,
                    "eager_attention_forward",
                    lambda _, query, *__, scaling=None, **___: self._catch(query, scaling),
                )
            for layer in patterns if of_indexer else ():
                indexer = self.indexer(layer)
                replace(indexer, "forward", self._up_to_product(indexer))

            errors = []
            for extra in (0, 1, 2) if self.extra_results is None else (self.extra_results,):
                try:
                    caught = self._forward(positions, patterns, extra)
                    self.extra_results = extra
                    return caught
                except Exception as error:
                    errors.append(error)
            raise ExceptionGroup("the model does not run", errors)

    def _up_to_product(self, indexer):
        forward = indexer.forward
        head_dim = getattr(indexer, "index_head_dim", None) or indexer.head_dim

        def wrapped(*args, **kwargs):
            with FirstProduct(self.tokens, head_dim):
                forward(*args, **kwargs)
            raise RuntimeError("the indexer made no product")

        return wrapped

    def _forward(self, positions, patterns, extra_results):
        caught = {}

        def wrap(layer):
            def forward(*args, **kwargs):
                if layer in patterns:
                    self.pattern = torch.tensor(patterns[layer], dtype=torch.float32)
                    if "prev_topk_indices" in kwargs:  # An earlier layer's choice of tokens.
                        kwargs["prev_topk_indices"] = torch.zeros(1, self.tokens, 1).long()
                    try:
                        self.forwards[layer](*args, **kwargs)
                    except Caught as result:
                        caught[layer] = result.with_traceback(None)
                    self.pattern = torch.ones(1, 1)
                if layer == max(patterns):
                    raise Caught()
                hidden = args[0] if args else kwargs["hidden_states"]
                return (hidden, *[None] * extra_results) if extra_results else hidden

            return forward

        for index, layer in enumerate(self.layers):
            layer.forward = wrap(index)
        with contextlib.suppress(Caught):
            self.model(**self._inputs(torch.tensor(np.asarray(positions))))
        return caught

    def _inputs(self, positions):
        accepted = inspect.signature(self.model.forward).parameters
        hidden = torch.zeros(1, self.tokens, self.config.hidden_size)
        inputs = dict(use_cache=False)
        inputs["position_ids"] = positions.T[:, None] if self.axes > 1 else positions.T
        if "position_ids" not in accepted or self.config.model_type == "csm_depth_decoder_model":
            # The model counts from 0 by itself, so its rotary module is told the positions.
            for rotary in self.rotaries:
                forward = type(rotary).forward
                rotary.forward = lambda x, *_, r=rotary, **__: forward(r, x, positions.T)
        if "inputs_embeds" in accepted and not {"per_layer_inputs", "ple_input_ids"} & set(
            accepted
        ):
            inputs["inputs_embeds"] = hidden
        else:
            inputs["input_ids"] = torch.zeros(1, self.tokens, dtype=torch.long)
        if "last_hidden_state" in accepted:
            inputs.update(last_hidden_state=hidden, input_ids=positions.T)
        if "encoder_hidden_states" in accepted and "Decoder" in type(self.model).__name__:
            inputs["encoder_hidden_states"] = hidden
        return inputs

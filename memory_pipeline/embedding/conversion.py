"""A Hugging Face encoder, from the hub or a folder, to int8 CTranslate2, without PyTorch."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import common_spec, transformer_spec
from safetensors import SafetensorError
from safetensors.numpy import load_file

from memory_pipeline.config import Embedding
from memory_pipeline.embedding.encoder import ModelUnavailable

MAX_TOKENS = 256


@dataclass(frozen=True)
class LayerNames:
    """What a family of models calls the parts of one layer."""

    layer: str = "encoder.layer"
    attention: tuple[str, ...] = ("attention.self.query", "attention.self.key", "attention.self.value")
    attention_output: str = "attention.output.dense"
    attention_norm: str = "attention.output.LayerNorm"
    expand: str = "intermediate.dense"
    contract: str = "output.dense"
    output_norm: str = "output.LayerNorm"
    first_position: int = 0


LAYOUTS = {
    "bert": LayerNames(),
    "roberta": LayerNames(first_position=2),
    "xlm-roberta": LayerNames(first_position=2),
    "mpnet": LayerNames(
        attention=("attention.attn.q", "attention.attn.k", "attention.attn.v"),
        attention_output="attention.attn.o",
        attention_norm="attention.LayerNorm",
        first_position=2,
    ),
    "distilbert": LayerNames(
        layer="transformer.layer",
        attention=("attention.q_lin", "attention.k_lin", "attention.v_lin"),
        attention_output="attention.out_lin",
        attention_norm="sa_layer_norm",
        expand="ffn.lin1",
        contract="ffn.lin2",
        output_norm="output_layer_norm",
    ),
}


def convert(config: Embedding, folder: Path, adapt: Callable[[dict[str, np.ndarray]], None] | None = None) -> None:
    """Fill `folder` with all that `LocalEncoder` reads."""
    try:
        settings = _read_json(_fetch(config, "config.json"))
        if (layout := LAYOUTS.get(settings.get("model_type"))) is None:
            raise _unusable(config, f"its architecture is not one of {', '.join(LAYOUTS)}")
        first_token = _pools_first_token(config)
        shutil.copyfile(_fetch(config, "tokenizer.json"), folder / "tokenizer.json")
        weights = _read_weights(_fetch(config, "model.safetensors"))
        if adapt:
            adapt(weights)
        _specify(settings, layout, weights).save(str(folder))
    except (KeyError, ValueError, TypeError, AttributeError, SafetensorError) as error:
        raise _unusable(config, f"its files can't be converted ({type(error).__name__}: {error})") from None
    max_tokens = min(MAX_TOKENS, len(weights["embeddings.position_embeddings.weight"]) - layout.first_position)
    (folder / "pooling.json").write_text(json.dumps({"first_token": first_token, "max_tokens": max_tokens}))


def _find(config: Embedding, name: str) -> Path | None:
    source = Path(config.model).expanduser()
    if source.is_absolute() or source.is_dir():
        return source / name if (source / name).is_file() else None
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        return Path(hf_hub_download(config.model, name, revision=config.revision))
    except RemoteEntryNotFoundError:
        return None
    except Exception as error:  # The hub's client passes on whatever its HTTP library raises.
        raise ModelUnavailable(
            f"The embedding model {config.model} can't be downloaded ({type(error).__name__}). "
            "Check the network and `embedding.model`."
        ) from None


def _fetch(config: Embedding, name: str) -> Path:
    if path := _find(config, name):
        return path
    raise _unusable(config, f"it has no {name}")


def _unusable(config: Embedding, problem: str) -> ModelUnavailable:
    return ModelUnavailable(
        f"The embedding model {config.model} can't be used: {problem}. "
        "Name another in `embedding.model`, or serve it behind `embedding.base_url`."
    )


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _pools_first_token(config: Embedding) -> bool:
    """Whether the first token stands for the text. Otherwise the mean of all does."""
    listed = _find(config, "modules.json")
    modules = {module["type"].rpartition(".")[2]: module["path"] for module in _read_json(listed)} if listed else {}
    if unknown := modules.keys() - {"Transformer", "Pooling", "Normalize"}:
        raise _unusable(config, f"it has a {min(unknown)} module")
    pooling = _find(config, f"{modules['Pooling']}/config.json") if "Pooling" in modules else None
    settings = _read_json(pooling) if pooling else {}
    # Before 5.4, sentence-transformers wrote a flag for each mode in place of a name.
    flagged = [
        key.removeprefix("pooling_mode_") for key, on in settings.items() if key.startswith("pooling_mode_") and on
    ]
    named = settings.get("pooling_mode") or flagged or "mean"
    mode = named if isinstance(named, str) else "+".join(named)
    if mode not in ("mean", "mean_tokens", "cls", "cls_token"):
        raise _unusable(config, f"it pools by {mode}, and only mean and cls are known")
    return mode.startswith("cls")


def _read_weights(path: Path) -> dict[str, np.ndarray]:
    """Without the prefix that a model with a head gives them, and with today's names for a norm's parts."""
    stored = load_file(path)
    anchor = "embeddings.word_embeddings.weight"
    prefix = next((name.removesuffix(anchor) for name in stored if name.endswith(anchor)), "")
    return {
        name.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): value.astype(
            np.float32, copy=False
        )
        for name, value in stored.items()
    }


def _specify(settings: dict[str, Any], layout: LayerNames, weights: dict[str, np.ndarray]) -> Any:
    def linear(spec: Any, at: str, *names: str) -> None:
        spec.weight = np.concatenate([weights[f"{at}.{name}.weight"] for name in names])
        spec.bias = np.concatenate([weights[f"{at}.{name}.bias"] for name in names])

    def norm(spec: Any, at: str, name: str) -> None:
        spec.gamma, spec.beta = weights[f"{at}.{name}.weight"], weights[f"{at}.{name}.bias"]

    if settings.get("hidden_act", settings.get("activation")) != "gelu":
        raise ValueError("the activation is not gelu")
    if settings.get("position_embedding_type", "absolute") != "absolute":
        raise ValueError("the positions are not absolute")
    attention_bias = weights.get("encoder.relative_attention_bias.weight")
    encoder = transformer_spec.TransformerEncoderSpec(
        settings.get("num_hidden_layers") or settings["n_layers"],
        settings.get("num_attention_heads") or settings["n_heads"],
        pre_norm=False,
        activation=common_spec.Activation.GELU,
        layernorm_embedding=True,
        relative_attention_bias=attention_bias is not None,
        num_source_embeddings=2,
        embeddings_merge=common_spec.EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = words = weights["embeddings.word_embeddings.weight"]
    # Positions are fed as the second embedding, because CTranslate2 drops its own beside an attention bias.
    # Every token has the first type, so that is added in here.
    positions = weights["embeddings.position_embeddings.weight"][layout.first_position :]
    encoder.embeddings[1].weight = positions + weights.get("embeddings.token_type_embeddings.weight", [0])[0]
    if attention_bias is None:
        encoder.position_encodings.encodings = np.zeros_like(positions)
    norm(encoder.layernorm_embedding, "embeddings", "LayerNorm")
    for number, layer in enumerate(encoder.layer):
        at = f"{layout.layer}.{number}"
        linear(layer.self_attention.linear[0], at, *layout.attention)
        linear(layer.self_attention.linear[1], at, layout.attention_output)
        norm(layer.self_attention.layer_norm, at, layout.attention_norm)
        linear(layer.ffn.linear_0, at, layout.expand)
        linear(layer.ffn.linear_1, at, layout.contract)
        norm(layer.ffn.layer_norm, at, layout.output_norm)
        if attention_bias is not None:
            layer.self_attention.relative_attention_bias = attention_bias
            layer.self_attention.relative_attention_max_distance = np.int32(128)
    spec = transformer_spec.TransformerEncoderModelSpec(encoder)
    spec.register_vocabulary([str(number) for number in range(len(words))])  # It is fed ids, so any names will do.
    spec.config.layer_norm_epsilon = settings.get("layer_norm_eps", 1e-12)
    spec.validate()
    spec.optimize(quantization="int8")
    return spec

"""Models from `transformers`, loaded as data. A shared agent or run names its own model, which must bring no code."""

from typing import Any

from train_harness.errors import UserError, needs_extra

with needs_extra("models"):
    import transformers

# Each of these would let a config.json fetch a kernel from the hub and run it. None chooses torch's own.
OWN_KERNELS = {"attn_implementation": None, "experts_implementation": None}
FETCHING_FAMILIES = ("rwkv",)  # whose layers fetch a kernel whatever they are told

transformers.logging.disable_progress_bar()


def load_config(name: str, revision: str | None = None) -> Any:
    """The config of a model on the Hugging Face hub or in a folder."""
    config = transformers.AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False, **OWN_KERNELS)
    if config.model_type in FETCHING_FAMILIES or _is_quantized(config.to_dict()):
        raise UserError(f"{name}: this model would fetch code to run. Choose one that is not quantized, nor RWKV.")
    return config


def load_model(kind: Any, name: str, config: Any, revision: str | None = None) -> Any:
    """A frozen model of a `transformers` class, from safetensors weights."""
    safely = {"trust_remote_code": False, "use_safetensors": True, "use_kernels": False, "revision": revision}
    return kind.from_pretrained(name, config=config, **safely, **OWN_KERNELS).eval().requires_grad_(False)


def _is_quantized(config: dict[str, Any]) -> bool:
    parts = [part for part in config.values() if isinstance(part, dict)]
    return bool(config.get("quantization_config")) or any(map(_is_quantized, parts))

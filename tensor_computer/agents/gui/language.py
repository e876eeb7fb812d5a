"""A frozen instruction-tuned language model that only ever chooses among texts that it is offered."""

import inspect
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from train_harness.errors import UserError

FULL, SLIDING = "full_attention", "sliding_attention"  # kinds of layer


class LanguageModel:
    """A causal model from `transformers`, on the CPU: a folder, or NAME[@REVISION] on the Hugging Face hub."""

    def __init__(self, name: str) -> None:
        from tensor_computer.agents.pretrained import load_config, load_model  # noqa: I001 - it names a missing extra
        import transformers

        name, _, pinned = (name, "", "") if Path(name).is_dir() else name.partition("@")
        try:
            config = load_config(name, revision := pinned or None)
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                name, revision=revision, trust_remote_code=False
            )
            self._network = load_model(transformers.AutoModelForCausalLM, name, config, revision)
        except (OSError, ValueError):
            raise UserError(
                f"The language model {name} could not be loaded. Fetch it with `hf download {name}`, or name another "
                "model or a folder, such as language_model=HuggingFaceTB/SmolLM2-360M-Instruct."
            ) from None
        if not self._tokenizer.chat_template:
            raise UserError(f"The language model {name} has no chat template. Choose an instruction-tuned model.")
        self._caches: dict[str, tuple[list[int], Any]] = {}
        self._new_cache = transformers.DynamicCache
        self._windows = _windows(self._network)

    @torch.inference_mode()
    def scores(self, instruction: str, question: str, answers: Sequence[str], reply: str = "") -> list[float]:
        """The log-probability that the model's reply, which begins with `reply`, goes on with each answer."""
        chat = [{"role": "system", "content": instruction}, {"role": "user", "content": question}]
        asked = self._tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
        prompt, paths = self._tokens(asked + reply), [tuple(self._tokens(answer)) for answer in answers]
        if self._windows is None:
            return [self._score_alone(prompt, path) for path in paths]
        return self._score_as_a_tree(instruction, prompt, paths)

    def _score_alone(self, prompt: list[int], path: tuple[int, ...]) -> float:
        logits = self._network(input_ids=torch.tensor([[*prompt, *path]])).logits[0, len(prompt) - 1 : -1]
        return float(logits.float().log_softmax(-1)[range(len(path)), list(path)].sum())

    def _score_as_a_tree(self, instruction: str, prompt: list[int], paths: list[tuple[int, ...]]) -> list[float]:
        """All in one pass. What the last call with this instruction shared is not computed again."""
        before, cache = self._caches.pop(instruction, ([], self._new_cache()))
        kept = sum(takewhile(bool, map(eq, before, prompt[:-1])))
        cache.crop(kept - cache.get_seq_length())

        nodes = list(dict.fromkeys(path[:length] for path in paths for length in range(len(path))))  # the root first
        places = {node: place for place, node in enumerate(nodes)}
        root = len(prompt) - 1
        tokens = prompt[kept:] + [node[-1] for node in nodes[1:]]
        positions = torch.tensor([*range(root), *(root + len(node) for node in nodes)])  # (all,)
        visible = torch.ones(len(tokens), kept + len(tokens), dtype=torch.bool).tril(kept)  # (new, all)
        visible[root - kept :, root + 1 :] = False
        for node, place in places.items():
            visible[root - kept + place, [root + places[node[:length]] for length in range(len(node) + 1)]] = True
        logits = self._network(
            input_ids=torch.tensor([tokens]),
            position_ids=positions[None, kept:],
            attention_mask=self._masks(visible, positions[kept:, None] - positions),
            cache=cache,
            logits_to_keep=len(nodes),
        ).logits[0]  # (nodes, vocabulary)
        self._caches[instruction] = prompt, cache
        odds = logits.float().log_softmax(-1)
        return [float(odds[[places[path[:at]] for at in range(len(path))], list(path)].sum()) for path in paths]

    def _masks(self, visible: Tensor, distances: Tensor) -> Tensor | dict[str, Tensor]:
        """For each kind of layer, what is added to its attention's logits. Eager attention would add booleans too."""
        assert self._windows
        masks, dtype = {}, self._network.dtype
        for kind, window in self._windows.items():
            seen = visible if window is None else visible & (distances < window)
            masks[kind] = torch.zeros(seen.shape, dtype=dtype).masked_fill(~seen, torch.finfo(dtype).min)[None, None]
        return masks if len(masks) > 1 else masks.popitem()[1]

    def _tokens(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False)


def _windows(network: Any) -> dict[str, int | None] | None:
    """How far back each kind of layer sees. None if a mask and positions cannot make the model read a tree."""
    config = network.config.get_text_config(decoder=True)
    window = config.sliding_window if "sliding_window" in inspect.signature(type(config)).parameters else None
    kinds = {*(getattr(config, "layer_types", None) or [SLIDING if window else FULL])}
    is_standard = network.is_backend_compatible()  # it takes any mask, and has no ALiBi
    if not (is_standard and kinds <= {FULL, SLIDING}):
        return None
    return {kind: window if kind == SLIDING else None for kind in kinds}

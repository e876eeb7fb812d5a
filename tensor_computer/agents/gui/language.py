"""A frozen instruction-tuned language model that only ever chooses among texts that it is offered."""

from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from typing import Any

import torch

from train_harness.errors import UserError, needs_extra

DATA_ONLY = {"trust_remote_code": False, "use_safetensors": True}  # a shared agent names its own model


class LanguageModel:
    """A causal model from `transformers`, by its name on the Hugging Face hub or its folder. It runs on the CPU."""

    def __init__(self, name: str) -> None:
        with needs_extra("models"):
            import transformers
        transformers.logging.disable_progress_bar()
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, **DATA_ONLY)
            self._network = transformers.AutoModelForCausalLM.from_pretrained(name, **DATA_ONLY).eval()
        except (OSError, ValueError):
            raise UserError(
                f"The language model {name} could not be loaded. Fetch it with `hf download {name}`, or name another "
                "model or a folder, such as language_model=HuggingFaceTB/SmolLM2-360M-Instruct."
            ) from None
        if not self._tokenizer.chat_template:
            raise UserError(f"The language model {name} has no chat template. Choose an instruction-tuned model.")
        self._caches: dict[str, tuple[list[int], Any]] = {}
        self._new_cache = transformers.DynamicCache

    @torch.inference_mode()
    def scores(self, instruction: str, question: str, answers: Sequence[str], reply: str = "") -> list[float]:
        """The log-probability that the model's reply, which begins with `reply`, goes on with each answer.

        One pass scores them all, as a tree. What the last call with this instruction shared is not computed again.
        """
        chat = [{"role": "system", "content": instruction}, {"role": "user", "content": question}]
        asked = self._tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
        prompt = self._tokens(asked + reply)
        before, cache = self._caches.pop(instruction, ([], self._new_cache()))
        kept = sum(takewhile(bool, map(eq, before, prompt[:-1])))
        cache.crop(kept - cache.get_seq_length())

        paths = [tuple(self._tokens(answer)) for answer in answers]
        nodes = list(dict.fromkeys(path[:length] for path in paths for length in range(len(path))))  # the root first
        places = {node: place for place, node in enumerate(nodes)}
        root = len(prompt) - 1
        tokens = prompt[kept:] + [node[-1] for node in nodes[1:]]
        positions = [*range(kept, root), *(root + len(node) for node in nodes)]
        visible = torch.ones(len(tokens), kept + len(tokens), dtype=torch.bool).tril(kept)  # (new, all)
        visible[root - kept :, root + 1 :] = False
        for node, place in places.items():
            visible[root - kept + place, [root + places[node[:length]] for length in range(len(node) + 1)]] = True
        logits = self._network(
            input_ids=torch.tensor([tokens]),
            position_ids=torch.tensor([positions]),
            attention_mask=visible[None, None],
            cache=cache,
            logits_to_keep=len(nodes),
        ).logits[0]  # (nodes, vocabulary)
        self._caches[instruction] = prompt, cache
        odds = logits.float().log_softmax(-1)
        return [float(odds[[places[path[:at]] for at in range(len(path))], list(path)].sum()) for path in paths]

    def _tokens(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False)

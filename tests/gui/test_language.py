"""Scoring with a language model, and reading requests with one."""

import json
import re

import pytest
import torch

from tensor_computer.agents.gui.language import LanguageModel
from tensor_computer.agents.gui.reading import Example, RequestReader, distinct_wordings, without_outliers
from train_harness.errors import UserError

EXAMPLES = [
    Example("Send the mail from Ann to Jo Beth.", (("by", "Ann"), ("to", "Jo Beth"))),
    Example("Send the mail from Cy to Di.", (("by", "Cy"), ("to", "Di"))),
    Example("Send Ed the mail from Flo Rae.", (("by", "Flo Rae"), ("to", "Ed"))),
    Example("Send it.", (("by", "Gil"), ("to", "Hal"))),
]


def saved_model(folder, family, **settings):
    transformers, tokenizers = pytest.importorskip("transformers"), pytest.importorskip("tokenizers")
    letters = tokenizers.Tokenizer(tokenizers.models.BPE({letter: n for n, letter in enumerate("abcd:")}, []))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=letters)
    tokenizer.chat_template = "{% for message in messages %}{{ message.content }}:{% endfor %}"
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=5, pad_token_id=0, initializer_range=0.5, num_key_value_heads=1, **sizes, **settings
    )
    network = transformers.AutoModelForCausalLM.from_config(config).eval()
    network.save_pretrained(folder)
    return tokenizer, network


def edit_config(folder, **settings):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


@pytest.mark.parametrize("attention", [None, "eager"])
@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("llama", {}),
        ("llama", {"sliding_window": 3}),  # which it ignores
        ("mistral", {"sliding_window": 3}),
        ("qwen2", {"use_sliding_window": True, "sliding_window": 3, "max_window_layers": 1}),
        ("gemma3_text", {"sliding_window": 3, "head_dim": 8, "layer_types": ["sliding_attention", "full_attention"]}),
        ("bloom", {}),
    ],
)
def test_a_tree_of_answers_scores_as_each_would_alone(tmp_path, family, settings, attention):
    tokenizer, network = saved_model(tmp_path, family, **settings)

    def alone(prompt, answer):
        tokens = torch.tensor(tokenizer.encode(prompt + answer))
        odds = network(tokens[None]).logits[0, :-1].log_softmax(-1).gather(1, tokens[1:, None])
        return odds[-len(answer) :].sum().item()

    model, answers = LanguageModel(str(tmp_path)), ["abc", "abd", "a", "dcba", "cb"]
    if attention:
        model._network.set_attn_implementation(attention)
    for question, reply in [("ab", "c"), ("ab", "c"), ("ab", "cdd"), ("a", ""), ("dd", "a")]:
        expected = [alone(f"cab:{question}:{reply}", answer) for answer in answers]
        assert model.scores("cab", question, answers, reply) == pytest.approx(expected, abs=1e-4)


def test_a_config_fetches_no_kernel(tmp_path, monkeypatch):
    saved_model(tmp_path, "llama")
    monkeypatch.setattr("transformers.integrations.hub_kernels.get_kernel_hub", lambda *_, **__: pytest.fail("fetched"))
    edit_config(tmp_path, attn_implementation="kernels-community/flash-attn2")
    assert LanguageModel(str(tmp_path)).scores("a", "b", ["c"])[0] < 0
    edit_config(tmp_path, quantization_config={"quant_method": "mxfp4"})
    with pytest.raises(UserError, match="would fetch code"):
        LanguageModel(str(tmp_path))


def test_a_missing_model_says_how_to_get_one(tmp_path):
    pytest.importorskip("transformers")
    with pytest.raises(UserError, match="hf download"):
        LanguageModel(str(tmp_path))


class Literal:
    """Takes the sender to follow "from", and any other capitalised phrase to be the recipient."""

    calls = 0

    def __call__(self, instruction, question, answers, reply):
        self.calls += 1
        request, begun = reply.split("\n")[-2:]
        phrases = [answer[1:-1] for answer in answers]
        if begun == "by:":
            return [len(phrase) * (phrase.istitle() and f"from {phrase}" in request) for phrase in phrases]
        return [len(phrase) * (phrase.istitle() and not re.match(phrase, request)) for phrase in phrases]


def test_examples_are_one_of_each_usable_wording():
    assert distinct_wordings(EXAMPLES) == (EXAMPLES[1], EXAMPLES[2])


def test_a_mislabelled_wording_is_left_out():
    right = [Example(f"{verb} mail from Cy to Di.", EXAMPLES[1].fields) for verb in ("Send", "Pass", "Give", "Move")]
    wrong = Example("Copy mail from Di to Cy.", EXAMPLES[1].fields)
    assert without_outliers([*right, wrong]) == tuple(right)


@pytest.mark.parametrize(
    ("text", "by", "to"),
    [
        ("Send Zoë the mail from Anne-Marie.", "Anne-Marie", "Zoë"),
        ("Send Alice the mail from Bob.", "Bob", "Alice"),
        ("Send Bob the mail from Alice.", "Alice", "Bob"),
        ("Kindly pass Una whatever came from Dee Ray", "Dee Ray", "Una"),
        ("", "", ""),
    ],
)
def test_fields_are_phrases_of_the_request(text, by, to):
    assert RequestReader(Literal(), distinct_wordings(EXAMPLES))(text) == (("by", by), ("to", to))


def test_a_wording_is_put_to_the_model_once():
    reader = RequestReader(model := Literal(), distinct_wordings(EXAMPLES))
    reader("Send Una the mail from Vic.")
    assert (reader("Send Wes the mail from Xia."), model.calls) == ((("by", "Xia"), ("to", "Wes")), 1)
    with pytest.raises(UserError, match="at most 200 words"):
        reader("word " * 201)

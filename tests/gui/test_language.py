"""Scoring with a language model, and reading requests with one."""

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


@pytest.mark.parametrize("family", ["llama", "qwen2"])
def test_a_tree_of_answers_scores_as_each_would_alone(tmp_path, family):
    transformers, tokenizers = pytest.importorskip("transformers"), pytest.importorskip("tokenizers")
    letters = tokenizers.Tokenizer(tokenizers.models.BPE({letter: n for n, letter in enumerate("abcd:")}, []))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=letters)
    tokenizer.chat_template = "{% for message in messages %}{{ message.content }}:{% endfor %}"
    tokenizer.save_pretrained(tmp_path)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=5, initializer_range=0.5, num_key_value_heads=1, **sizes
    )
    network = transformers.AutoModelForCausalLM.from_config(config)
    network.save_pretrained(tmp_path)

    def alone(prompt, answer):
        tokens = torch.tensor(tokenizer.encode(prompt + answer))
        odds = network(tokens[None]).logits[0, :-1].log_softmax(-1).gather(1, tokens[1:, None])
        return odds[-len(answer) :].sum().item()

    model, answers = LanguageModel(str(tmp_path)), ["abc", "abd", "a", "dcba", "cb"]
    for question, reply in [("ab", "c"), ("ab", "c"), ("ab", "cdd"), ("a", ""), ("dd", "a")]:
        expected = [alone(f"cab:{question}:{reply}", answer) for answer in answers]
        assert model.scores("cab", question, answers, reply) == pytest.approx(expected, abs=1e-4)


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

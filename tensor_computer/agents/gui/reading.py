"""Turning a freely worded request into fields. The model chooses among the request's own words, and writes nothing."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from tensor_computer.agents.gui.page import Fields
from train_harness.errors import UserError

WORD = re.compile(r"\w+(?:[-.@/]\w+)*")
MOST_WORDS = 200  # in a request
SHOWN = 6  # examples in a prompt
ALIASES = ("Alice", "Bob", "Carol", "David", "Emma", "Frank")
INSTRUCTION, QUESTION = "Extract the fields from a request.", "Examples follow. Complete the last."

Scores = Callable[[str, str, Sequence[str], str], list[float]]  # as `LanguageModel.scores`


class Example(NamedTuple):
    """A request from a training episode, with the fields that its page gave."""

    request: str
    fields: Fields


def distinct_wordings(examples: Iterable[Example]) -> tuple[Example, ...]:
    """One example of each wording, among those whose fields are the first's and can be found in the request."""
    usable = [e for e in examples if 0 < len(e.fields) <= len(ALIASES) and len(_aliases(e)) == len(e.fields)]
    return tuple({_aliased(e): e for e in usable if dict(e.fields).keys() == dict(usable[0].fields).keys()}.values())


def without_outliers(examples: Sequence[Example]) -> tuple[Example, ...]:
    """The examples whose order of fields most of the nearest wordings share. A mislabelled one misleads the model."""
    plain = [_aliased(example) for example in examples]

    def is_outvoted(example: Example) -> bool:
        others = _nearest([other for other in plain if other is not example], example.request)
        return sum(other.fields != example.fields for other in others) > SHOWN / 2

    return tuple(example for example, aliased in zip(examples, plain, strict=True) if not is_outvoted(aliased))


class RequestReader:
    """Asks which words are values, where that is in doubt, and then which value is which field.

    For the second question the values go by plain names. A small model is misled by rare ones, and the answer then
    holds for every request of that wording.
    """

    def __init__(self, scores: Scores, examples: Sequence[Example]) -> None:
        self.scores, self.examples = scores, examples
        self.keys = [key for key, _ in examples[0].fields]
        self._plain = [_aliased(example) for example in examples]
        self._familiar = {word for example in self._plain for word in _words(example.request)} - {*_words(*ALIASES)}
        self._longest = max(len(_words(value)) for example in examples for _, value in example.fields)
        self._roles: dict[str, Fields] = {}

    def __call__(self, request: str) -> Fields:
        """The request's fields. A value is empty if the request has too few words."""
        if len(_words(request)) > MOST_WORDS:
            raise UserError(f"A request has at most {MOST_WORDS} words.")
        phrases = self._phrases(request, self._familiar)
        if len(phrases) < len(self.keys):
            phrases = self._phrases(request, ())
        if len(words := [phrase for phrase in phrases if WORD.fullmatch(phrase)]) == len(self.keys):
            guess = Example(request, tuple(zip(self.keys, words, strict=True)))
        else:
            guess = Example(request, self._ask(self.examples, request, phrases))
        values = {alias: value for value, alias in _aliases(guess).items()}
        wording = _aliased(guess).request
        if wording not in self._roles:
            self._roles[wording] = self._ask(self._plain, wording, list(values))
        return tuple((key, values.get(alias, "")) for key, alias in self._roles[wording])

    def _phrases(self, request: str, without: Collection[str]) -> list[str]:
        words = list(WORD.finditer(request))
        runs = (words[at : at + size] for size in range(1, self._longest + 1) for at in range(len(words) - size + 1))
        kept = (run for run in runs if not any(word[0].lower() in without for word in run))
        return list(dict.fromkeys(request[run[0].start() : run[-1].end()] for run in kept))

    def _ask(self, examples: Sequence[Example], request: str, phrases: list[str]) -> Fields:
        """A phrase for each key in turn, after the examples that are worded most like the request."""
        reply = "".join(f"{example.request}\n{_listed(example.fields)}.\n\n" for example in _nearest(examples, request))
        fields: Fields = ()
        for key in self.keys:
            value = phrases[0] if phrases else ""
            if len(phrases) > 1:
                begun = f"{reply}{request}\n{_listed((*fields, (key, ''))).rstrip()}"
                answers = [f" {phrase}{'.' if key == self.keys[-1] else ','}" for phrase in phrases]
                _, value = max(zip(self.scores(INSTRUCTION, QUESTION, answers, begun), phrases, strict=True))
            fields += ((key, value),)
            phrases = [phrase for phrase in phrases if not {*phrase.split()} & {*value.split()}]
        return fields


def _nearest(examples: Sequence[Example], request: str) -> list[Example]:
    words = _words(request)
    return sorted(examples, key=lambda example: SequenceMatcher(None, words, _words(example.request)).ratio())[-SHOWN:]


def _words(*texts: str) -> list[str]:
    return [word.lower() for text in texts for word in WORD.findall(text)]


def _listed(fields: Fields) -> str:
    return ", ".join(f"{key}: {value}" for key, value in fields)


def _values(example: Example) -> re.Pattern[str]:
    values = sorted((value for _, value in example.fields), key=len, reverse=True)
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, values))})(?!\w)")


def _aliases(example: Example) -> dict[str, str]:
    """A plain name for each value, in the order that the request mentions them."""
    mentioned = dict.fromkeys(filter(None, _values(example).findall(example.request)))
    return dict(zip(mentioned, ALIASES, strict=False))


def _aliased(example: Example) -> Example:
    aliases = _aliases(example)
    request = _values(example).sub(lambda found: aliases.get(found[0], ""), example.request)
    return Example(request, tuple((key, aliases.get(value, "")) for key, value in example.fields))

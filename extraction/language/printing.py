"""A rule as a name, a sentence and Python. Symbols reach all three only as Unicode names or through `repr`."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from itertools import count, groupby

from extraction.language.rules import Action, Rule, SymbolClass, Trigger
from umrnn.vocabulary import Vocabulary

FUNCTION = "variables"
UNNAMED = {"\n": "newline", "\r": "carriage return", "\t": "tab"}  # Unicode gives control characters no names
ENTRY = '''def {function}(symbols):
    """The variables' values after each symbol of a text."""
{decoding}    updates = [{names}]
    values, previous, rows = {{update.__name__: 0 for update in updates}}, "", []
    for symbol in symbols:
        values = {{update.__name__: update(values[update.__name__], previous, symbol) for update in updates}}
        previous = symbol
        rows.append(values)
    return rows
'''
DECODING = '    symbols = symbols.encode().decode("ascii", "surrogateescape")  # the model reads bytes\n'


def name(rule: Rule, taken: Collection[str] = ()) -> str:
    """An identifier such as `after_left_square_bracket` or `since_full_stop`, that is not yet `taken`."""
    raising = rule.triggers(Action.RAISE) + rule.triggers(Action.TOGGLE)
    if rule.otherwise is Action.RAISE or not raising:
        words = f"since {_words((rule.triggers(Action.RESET) or list(rule.actions))[0])}"
    else:
        words = f"{'after' if rule.limit == 1 else 'count'} {_words(raising[0])}"
    stem = re.sub(r"[^a-z0-9]+", "_", words.lower()).strip("_")
    return next(each for n in count(1) if (each := stem if n == 1 else f"{stem}_{n}") not in taken)


def _words(trigger: Trigger) -> str:
    if isinstance(trigger, SymbolClass):
        return trigger.name
    words = [_symbol_words(symbol) for symbol in trigger]
    return f"double {words[0]}" if len(trigger) == 2 and trigger[0] == trigger[1] else " ".join(words)


def _symbol_words(symbol: str) -> str:
    if len(symbol) > 1 or (symbol.isascii() and symbol.isalnum()):
        return symbol
    return UNNAMED.get(symbol) or unicodedata.name(symbol, f"x{symbol.encode(errors='surrogateescape').hex()}")


def description(rule: Rule) -> str:
    """Such as `1 from '[' until ']'`, or `symbols since '.' or a capital, up to 32`."""
    listed = {action: " or ".join(map(_quoted, rule.triggers(action))) for action in Action}
    if rule.otherwise is Action.RAISE:
        phrases = {Action.RESET: "symbols since {}", Action.KEEP: ", not counting {}"}
    elif rule.limit > 1:
        phrases = {Action.RAISE: "the count of {}", Action.LOWER: " less {}", Action.RESET: " since {}"}
    elif listed[Action.TOGGLE]:
        phrases = {Action.TOGGLE: "switched by {}", Action.RAISE: ", set by {}", Action.RESET: ", cleared by {}"}
    else:
        ends = " or ".join(filter(None, [listed[Action.RESET], listed[Action.LOWER]]))
        return f"1 from {listed[Action.RAISE]} until {ends}"
    words = "".join(phrase.format(listed[action]) for action, phrase in phrases.items() if listed[action])
    return f"{words}, up to {rule.limit}" if rule.limit > 1 else words


def _quoted(trigger: Trigger) -> str:
    if isinstance(trigger, SymbolClass):
        return trigger.name if trigger.method is str.isspace else f"a {trigger.name}"
    text = ("" if all(len(symbol) == 1 for symbol in trigger) else " ").join(trigger)
    return re.sub(r"\\udc([89a-f][0-9a-f])", r"\\x\1", repr(text))


def function(identifier: str, rule: Rule) -> str:
    """The Python that gives a variable its next value."""
    results = {
        Action.KEEP: "value",
        Action.RESET: "0",
        Action.RAISE: "1" if rule.limit == 1 else f"min(value + 1, {rule.limit})",
        Action.LOWER: "0" if rule.limit == 1 else "max(value - 1, 0)",
        Action.TOGGLE: "1 - value",
    }
    lines = [f"def {identifier}(value, previous, symbol):"]
    for action, branches in groupby(rule.branches, lambda branch: branch[1]):
        lines += [f"    if {_condition([trigger for trigger, _ in branches])}:", f"        return {results[action]}"]
    return "\n".join([*lines, f"    return {results[rule.otherwise]}"])


def _condition(triggers: Sequence[Trigger]) -> str:
    endings = [trigger for trigger in triggers if not isinstance(trigger, SymbolClass)]
    tests = []
    for subject, options in (
        ("(previous, symbol)", [ending for ending in endings if len(ending) == 2]),
        ("symbol", [ending[0] for ending in endings if len(ending) == 1]),
    ):
        if options:
            tests.append(f"{subject} == {options[0]!r}" if len(options) == 1 else f"{subject} in {tuple(options)!r}")
    classes = [trigger for trigger in triggers if isinstance(trigger, SymbolClass)]
    tests += [f"{'' if answer else 'not '}symbol.{method.__name__}()" for _, method, answer in classes]
    return " or ".join(tests)


def module(rules: Mapping[str, Rule], vocabulary: Vocabulary) -> str:
    """`program.py`: a function for each variable, and one that runs them all along a text."""
    reads_bytes = vocabulary.is_bytes and not all(symbol.isascii() for symbol in vocabulary.symbols)
    entry = ENTRY.format(function=FUNCTION, decoding=DECODING if reads_bytes else "", names=", ".join(rules))
    functions = (f"# {description(rule)}\n{function(identifier, rule)}" for identifier, rule in rules.items())
    return "\n\n\n".join([*functions, entry])

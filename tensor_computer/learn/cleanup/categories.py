"""What depends only on a category's label, as one table of amounts."""

from collections import Counter
from collections.abc import Iterator

from tensor_computer.language.evaluation import evaluator, value_or_none
from tensor_computer.language.schema import Schema
from tensor_computer.language.tree import Call, Tree, Variable, call, constant, free_variables, parameters, walk
from tensor_computer.language.types import INT
from tensor_computer.learn.cleanup.arithmetic import ONE, sum_of, terms_of

MOST_LABELS = 24
PLAIN = ("if", "equal", "unequal", "and", "or", "not", "lookup")  # what a person does with a label


def tabulated(tree: Tree, schema: Schema) -> Iterator[Tree]:
    """A sum with one amount for each label, in place of `RATE[tier] + 2` or of `45 * tier.find("pro")`."""
    if tree.type != INT:
        return
    terms = terms_of(tree)
    for variable, column in zip(parameters(schema), schema.arguments, strict=True):
        if column.kind != "category" or column.depth or len(column.labels) > MOST_LABELS:
            continue
        own = Counter({term: factor for term, factor in terms.items() if free_variables(term) <= {variable}})
        nodes = [node for node in walk(sum_of(own)) if isinstance(node, Call)]
        if not own.keys() - {ONE} or all(node.operation in PLAIN for node in nodes):
            continue
        if _is_about_spelling(sum_of(own), column.labels):
            continue
        evaluate = evaluator(sum_of(own), schema.bits)
        amounts = {label: value_or_none(evaluate, {variable.name: label}) for label in column.labels}
        amounts = {label: amount for label, amount in amounts.items() if amount is not None}
        if amounts:
            sign = -1 if max(amounts.values()) <= 0 and len(own) < len(terms) else 1
            table = _table(variable, {label: sign * amount for label, amount in amounts.items()})
            yield sum_of(Counter({term: terms[term] for term in terms if term not in own} | {table: sign}))


def _is_about_spelling(tree: Tree, labels: tuple[str, ...]) -> bool:
    """Whether the text of so many labels gives their amounts, as their length might, that it can be no accident."""
    return len(labels) > 4 and not any(isinstance(node, Call) and node.operation in PLAIN for node in walk(tree))


def _table(variable: Variable, amounts: dict[str, int]) -> Tree:
    usual = Counter(amounts.values()).most_common(1)[0][0]
    others = [label for label, amount in amounts.items() if amount != usual]
    if len(others) == 1:
        return call("if", call("equal", variable, others[0]), amounts[others[0]], usual)
    return call("lookup", variable, constant([*amounts]), constant([*amounts.values()]))

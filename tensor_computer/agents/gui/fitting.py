"""A term for a number or a text that no description explains, from the search over trees that learns tables."""

import math
from collections.abc import Iterator, Sequence

from tensor_computer.agents.gui.descriptions import descriptions, number_in, numbers
from tensor_computer.agents.gui.terms import Term, View, cell, term
from tensor_computer.language.schema import Column, Row, Schema
from tensor_computer.language.tree import parameters, substituted

FEWEST_ROWS, MOST_COLUMNS, MOST_ELEMENTS, WORK_PER_ROW = 7, 5, 20, 1_500_000
SPARE_BITS = 25  # a tree may be this much longer than the values that it explains
TREE_BITS_EACH = 3  # that count as one of a term's, whose choices are fewer


def fitted(views: Sequence[View], wanted: Sequence[int | str]) -> Term | None:
    """A term with the wanted value on each page. The table's columns are the numbers and texts that vary."""
    if len(wanted) < FEWEST_ROWS or len({*wanted}) < 2:
        return None
    if all(isinstance(each, str) and each.removeprefix("-").isdecimal() and str(int(each)) == each for each in wanted):
        number = fitted(views, [*map(int, wanted)])
        return number and term("to_text", number)
    from tensor_computer.learn.trees.search import TreeSearch

    columns: dict[tuple[int | str, ...], Term] = {}
    for each in _inputs(views):
        if None not in (values := tuple(view.value(each) for view in views)) and len({*values}) > 1:
            columns.setdefault(values, each)
    if not (table := [*columns][:MOST_COLUMNS]):
        return None
    *given, result = (Column("", "text" if isinstance(values[0], str) else "integer") for values in (*table, wanted))
    schema = Schema(tuple(given), (result,))
    search = TreeSearch(schema, [Row(row[:-1], row[-1:]) for row in zip(*table, wanted, strict=True)])
    while search.work < WORK_PER_ROW * len(wanted) and search.candidates()[0].wrong and not search.finished:
        search.advance()
    (tree,), bits, wrong = search.candidates()[0]
    if wrong or bits > SPARE_BITS + len(wanted) * math.log2(len({*wanted})):
        return None
    inputs = {name: columns[values].tree for name, values in zip(parameters(schema), table, strict=True)}
    return Term(substituted(tree, inputs), bits / TREE_BITS_EACH)


def _inputs(views: Sequence[View]) -> Iterator[Term]:
    """The request's numbers, and the texts that every page has, each after its first two numbers."""
    yield from (named for named, _ in numbers(views[0]))
    for at in (at for at, element in enumerate(views[0].elements[:MOST_ELEMENTS]) if element.text):
        terms = sorted((each for each in descriptions(views[0], at) if not each.turns), key=lambda each: each.bits)
        if source := next((each for each in terms if all(view.value(each) is not None for view in views)), None):
            yield from (number_in(cell("text", source), 0), number_in(cell("text", source), 1), cell("text", source))

"""A table of messages and their checks, where those are a CRC or its like.

As a tree, such a rule is so long that a search would go on looking for a shorter one, and might take a shorter but
unlikely spelling of its constants. Within its family it is short, and has a name.
"""

from tensor_computer.language.tree import Function, parameters
from tensor_computer.language.types import INT
from tensor_computer.learn.answers import TreeAnswer
from tensor_computer.learn.evidence.verdict import Choice, examine, judge, known_table
from tensor_computer.learn.result import Learned
from tensor_computer.learn.solvers.checksums import DEEPEST, checksums, look_random
from tensor_computer.learn.solvers.evidence import CONVINCING
from tensor_computer.learn.solvers.problem import Problem
from tensor_computer.learn.state import Record
from tensor_computer.tasks.typed import TypedTask
from train_harness.run import Run

LONG_KINDS = ("crc", "digest", "fletcher")
MOST_ROWS = 400


def recognised(run: Run, task: TypedTask) -> Learned | None:
    """The result, if a rule of such a family gives the known rows beyond doubt."""
    dataset, schema, rows = task.dataset, task.dataset.schema, task.dataset.known[:MOST_ROWS]
    if [column.type for column in schema.results] != [INT] or not any(c.type.is_sequence for c in schema.arguments):
        return None
    results = [each for row in rows for each in row.results if isinstance(each, int)]
    problem = Problem(parameters(schema), [row.arguments for row in rows], results, schema.bits)
    if not look_random(problem) or not (found := checksums(problem, DEEPEST, of_integers=False)):
        return None
    cost, family, rule, tree = found[0]
    if family.kind not in LONG_KINDS or family.needs_many_rows or not problem.determines(cost + CONVINCING):
        return None
    answer = TreeAnswer(Function(dataset.name, schema, (tree,)), task.steps)
    judgement = examine(dataset, answer)
    if any(at < len(dataset.known) for at in judgement.wrong):
        return None
    if judgement.wrong:  # held-out rows alone, which the search would not see either
        judgement = judge(dataset, Choice(known_table(dataset).fit(answer)))
    else:
        judgement.evidence = problem.surprise - cost
    record = Record(dataset.name, True, "search", run.elapsed, len(found), 1.0)
    remarks = [f"It is {rule.description}.", *filter(None, [rule.caveat])]
    extras = {"check": {"description": rule.description, "parameters": dict(rule.parameters)}}
    return Learned(task, answer, judgement, [record], remarks=remarks, extras=extras, seconds=run.elapsed)

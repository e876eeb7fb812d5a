"""The job of `task=sequence`: the rule, and the terms that come next."""

from typing import Any

from tensor_computer.language.evaluation import UNDEFINED
from tensor_computer.language.tree import While, walk
from tensor_computer.learn.job import finish
from tensor_computer.learn.learner import Learner
from tensor_computer.learn.result import Learned
from tensor_computer.tasks.sequence import SequenceTask
from train_harness.run import Run
from train_harness.status import Status

NEXT, MOST_TESTED = 10, 200


def learn_sequence(run: Run, task: SequenceTask, learner: Learner, show_assembly: bool = False) -> Status:
    """Learn a sequence, and write and print its rule and its next terms."""
    for note in task.report()["notes"]:
        run.progress.say(note)
    learned, count = learner.learn(run, task), len(task.terms)
    wide = range(len(task.dataset.rows), count)[:MOST_TESTED]
    if wrong := [n for n, term in zip(wide, terms_of(learned, wide), strict=True) if term != task.terms[n]]:
        learned.judgement.verdict = "unsolved"
        learned.judgement.doubts = [f"It does not give the term at n = {wrong[0]}, which needs over 64 bits."]
    learned.extras["next"] = following = terms_of(learned, range(count, count + NEXT))
    if learned.verdict != "unsolved":
        learned.remarks.append(f"Next: {', '.join('undefined' if each is None else str(each) for each in following)}.")
    return finish(run, learned, show_assembly)


def terms_of(learned: Learned, indices: range) -> list[Any]:
    """A rule's terms, or None where it has none. Those that need over 64 bits come from its Python."""
    terms: list[Any] = [each and each[0] for each in learned.answer.outputs([(n,) for n in indices])]
    function = learned.function
    if None not in terms or function is None or any(isinstance(each, While) for each in walk(function.results[0])):
        return terms
    names: dict[str, Any] = {}
    exec(learned.python, names)  # printed from a tree, so it holds none of the user's text
    for at, n in enumerate(indices):
        try:
            terms[at] = names[learned.answer.python.name](n) if terms[at] is None else terms[at]
        except UNDEFINED:
            break
    return terms

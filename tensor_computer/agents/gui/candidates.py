"""The steps that might come next in a program. Each episode votes for those that would make one of its moves."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from tensor_computer.agents.gui import descriptions as describe
from tensor_computer.agents.gui.fitting import fitted
from tensor_computer.agents.gui.page import Move, Trace
from tensor_computer.agents.gui.program import Step
from tensor_computer.agents.gui.terms import ELEMENTS, TURN, Term, View, literal, term, where
from tensor_computer.agents.gui.trials import Trial

MOVE_BITS = 24  # what it is worth to explain one move of one episode
MANY = 8  # episodes, among which a step that serves only one is taken for chance
MOST_TARGETS, MOST_ARGUMENTS, LOOK_AHEAD = 16, 4, 6
Voted = TypeVar("Voted", Term, Step)


class Progress(NamedTuple):
    """The moves made in an episode, and those that would then win it."""

    trial: Trial
    done: Trace
    left: Trace
    lost: bool = False

    @property
    def view(self) -> View:
        """The page now."""
        return self.trial.view(self.done)

    @property
    def texts(self) -> set[str | int]:
        """What is typed in the episode, and the fields that its page has shown so far."""
        views = (self.trial.view(self.done[:at]) for at in range(len(self.done) + 1))
        shown = {value for view in views for _, value in view.page.fields if value in view.scope["text"]}
        return shown | {move.argument for move in self.done + self.left}

    @property
    def open_moves(self) -> list[Move]:
        """The moves that might be made now. The last ends the episode, so it must wait."""
        moves = dict.fromkeys(self.left[:-1][: 1 if self.trial.in_order else LOOK_AHEAD] or self.left)
        return [move for move in moves if move.path in self.view.positions or move.verb == "click_picture"]


def next_steps(active: Sequence[Progress]) -> Iterator[Step]:
    """Steps that make an open move in some of the episodes."""
    votes: dict[str, dict[Term, dict[Progress, Move]]] = defaultdict(lambda: defaultdict(dict))
    for each in active:
        for move in each.open_moves:
            at = each.view.positions.get(move.path)
            for target in [literal(0)] if at is None else describe.descriptions(each.view, at):
                votes[move.verb][target].setdefault(each, move)
    for verb, targets in votes.items():
        for target in (ranked := _ranked(targets, MOST_TARGETS)):
            for argument in _arguments(targets[target], fits=target is ranked[0] and verb in ("fill", "nudge")):
                yield (step := Step(verb, target, argument, loops=target.turns or bool(argument and argument.turns)))
                if step.loops or any(each.left.count(move) > 1 for each, move in targets[target].items()):
                    yield from _counted(step, active)
        if verb == "click":
            yield from _placed(active, max(MANY, len(targets[ranked[0]])))
    yield from _searches(active)


def guard(wanted: Sequence[Progress], unwanted: Sequence[Progress]) -> Term | None:
    """The test that holds in most of some episodes, and in none of the others.

    In a tie, it does not ask for a text that an episode types or shows, since such a field has another purpose.
    """
    inside = Counter(fact for each in wanted for fact in dict.fromkeys(describe.facts(each.view)))
    outside = Counter(fact for each in unwanted for fact in dict.fromkeys(describe.facts(each.view)))
    texts = {literal(text) for each in (*wanted, *unwanted) for text in each.texts}
    covers = {fact: times for fact, times in inside.items() if fact not in outside}
    always = (fact for fact, times in outside.items() if times == len(unwanted))
    covers |= {term("not", fact, bits=1): len(wanted) - inside[fact] for fact in always}
    return max(covers, key=lambda fact: (covers[fact], -fact.bits, texts.isdisjoint(fact.operands)), default=None)


def _best(votes: Mapping[Voted, int]) -> list[Voted]:
    return sorted(votes, key=lambda each: each.bits - MOVE_BITS * votes[each])


def _ranked(votes: dict[Term, dict[Progress, Move]], most: int) -> list[Term]:
    """The best terms, but only two for each set of votes. Those that need a loop are ranked apart."""
    alike, kept = Counter[object](), (list[Term](), list[Term]())
    for each in _best({each: len(moves) for each, moves in votes.items()}):
        alike[key := (each.turns, *map(id, votes[each]), *votes[each].values())] += 1
        if alike[key] <= 2:
            kept[each.turns].append(each)
    return kept[False][:most] + kept[True][: most // 2]


def _arguments(moves: dict[Progress, Move], fits: bool) -> list[Term | None]:
    """Terms for the moves' arguments. If it `fits`, the tree search is asked when none explains them all."""
    votes: dict[Term, dict[Progress, Move]] = defaultdict(dict)
    for each, move in moves.items():
        for argument in describe.arguments(each.view, move):
            votes[argument][each] = move
    ranked = _ranked(votes, MOST_ARGUMENTS)
    if fits and len(votes[ranked[0]]) < len(moves):
        ranked += filter(None, [fitted([each.view for each in moves], [move.argument for move in moves.values()])])
    return [*ranked] if any(move.argument != "" or move.verb == "fill" for move in moves.values()) else [None]


def _counted(step: Step, active: Sequence[Progress]) -> Iterator[Step]:
    """The step as many times as some number says, where it would otherwise go on too long."""
    votes, overruns = Counter[Term](), False
    for each in active:
        left, turn = [*each.left], 0
        while (move := step.move(each.view, turn)) and move in left:
            left.remove(move)
            turn += 1
        overruns |= turn > 1 and move is not None
        votes.update(describe.integers(each.view, turn) if turn else ())
    for number in _best(votes)[:2] if overruns else ():
        yield step._replace(test=term("less", TURN, number), loops=True)


def _searches(active: Sequence[Progress]) -> list[Step]:
    """Loops over the elements of a sort, or on one element, until what the request names for a later move appears."""
    votes = Counter[Step]()
    for each in active:
        solution, (verb, path, _) = each.trial.solution, each.left[0]
        if verb not in ("click", "hover") or not (first := each.view.element(path)):
            continue
        opened = [term("item", where(ELEMENTS, sort), TURN) for sort in describe.sorts(first)]
        if each.left.count(each.left[0]) > 1:
            direct = (t for t in describe.descriptions(each.view, each.view.positions[path]) if not t.turns)
            opened += sorted(direct, key=lambda target: target.bits)[:MOST_ARGUMENTS]
        for at, move in enumerate(solution):
            if move in each.left[1:] and (sought := (view := each.trial.view(solution[:at])).element(move.path)):
                tests = [test for test, _, _ in describe.ties(view, sought) if test.bits < 3 and not test.turns]
                groups = [where(ELEMENTS, sort, test) for sort in describe.sorts(sought) for test in tests]
                absent = [term("equal", term("length", group), 0) for group in groups if not each.view.value(group)]
                votes.update(Step(verb, target, None, test, loops=True) for target in opened for test in absent)
    return _best(votes)[:MOST_TARGETS]


def _placed(active: Sequence[Progress], most_votes: int) -> Iterator[Step]:
    """A click on the element whose place among its sort the tree search explains, if that gets more votes."""
    places: dict[Term, dict[View, int]] = defaultdict(dict)
    for each in active:
        if each.left[0].verb == "click" and (element := each.view.element(each.left[0].path)):
            for group in (where(ELEMENTS, sort) for sort in describe.sorts(element)):
                places[group][each.view] = each.view.value(group).index(each.view.positions[element.path])
    for group in sorted(places, key=lambda group: (-len(places[group]), sum(places[group].values())))[:1]:
        if len(places[group]) > most_votes and (place := fitted([*places[group]], [*places[group].values()])):
            yield Step("click", term("item", group, place))

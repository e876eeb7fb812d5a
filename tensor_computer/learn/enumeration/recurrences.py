"""Loops that mix each item into a state and stir it, with an enumerated step that may hold one unknown constant.

The step is applied once for each item, or once for each of its bits. Only steps that lose none of the state are tried,
since any other would forget the earlier items. Every value of the unknown runs at once, across vector lanes.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete import lanes
from tensor_computer.discrete.lanes import LANES, lane_array
from tensor_computer.discrete.words import semantics
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.semantics import MASK, wrap
from tensor_computer.learn.enumeration.bank import CALL_WORK, Bank, fingerprints
from tensor_computer.learn.enumeration.evaluation import Words
from tensor_computer.learn.enumeration.problem import Effort, Problem, Search
from tensor_computer.learn.enumeration.sequences import ROUND_WORK, Series, series_of, unrolled
from tensor_computer.learn.enumeration.table import Table
from tensor_computer.learn.enumeration.terms import STATE, Apply, Fold, Loop, Symbol, Term, parts, substitute
from train_harness.kernel import inlined, kernel

UNKNOWN = Symbol("unknown")
UNKNOWN_VALUES = 256
GROUPS = UNKNOWN_VALUES // LANES
OPERATIONS = (Op.XOR, Op.ADD, Op.SUB, Op.MUL, Op.AND, Op.OR, Op.SHL, Op.SHR)
SAMPLE, PROBES, PROBE_UNKNOWN = 16, 96, 0xB5
BUDGETS = (300, 12_000_000)
MOST_REGISTERS, MOST_ITEM_BITS = 32, 8

# How the step is used: the operation that mixes an item in, before the step or after; its repeats; the first state.
WAY = np.dtype([(name, "i8") for name in ("mix", "before", "repeats", "start")], align=True)


class Trial(NamedTuple):
    """Cases to sweep on, the shortest first. Registers are (GROUPS, LANES) each: the state, the unknown, the rest."""

    items: Words
    bounds: Words  # case k has items[bounds[k] : bounds[k + 1]]
    target: Words
    mask: int
    registers: Words
    finals: Words  # what must be XORed into each lane's last state, going by the first case
    alive: Words  # for each group, the lanes that have been right so far


@inlined
def _mix(trial: Trial, op: int, item: int) -> None:
    for group in range(GROUPS):
        state = lanes.load(trial.registers, group)
        lanes.store(
            trial.registers, group, semantics.execute(op, state, lanes.splat(item), state, state)[0] & trial.mask
        )


@inlined
def _stir(trial: Trial, code: Words) -> int:
    """Apply the step, whose last line writes the state. Returns the vector operations done."""
    done = 0
    for line in range(len(code)):
        op, target, left, right = code[line, 0], code[line, 1], code[line, 2], code[line, 3]
        mask = trial.mask if line == len(code) - 1 else -1
        for group in range(GROUPS):
            if trial.alive[group]:
                a, b = lanes.load(trial.registers, left + group), lanes.load(trial.registers, right + group)
                lanes.store(trial.registers, target + group, semantics.execute(op, a, b, a, a)[0] & mask)
                done += 1
    return done


@kernel
def _sweep(trial: Trial, code: Words, ways: NDArray[Any], groups: int) -> tuple[int, int]:
    """The first way that some lane gets every case right by, or -1; and the vector operations done."""
    done = 0
    for number in range(len(ways)):
        way, survivors = ways[number], 0
        for group in range(GROUPS):
            trial.alive[group] = lanes.ALL_LANES * (group < groups)
        for case in range(len(trial.target)):
            trial.registers[:GROUPS] = way.start & trial.mask
            for item in trial.items[trial.bounds[case] : trial.bounds[case + 1]]:
                _mix(trial, way.mix, item * way.before)
                for _ in range(way.repeats):
                    done += _stir(trial, code)
                _mix(trial, way.mix, item * (1 - way.before))
                done += 2 * GROUPS
            survivors = 0
            for group in range(GROUPS):
                final = lanes.load(trial.registers, group) ^ trial.target[case]
                if case == 0:
                    lanes.store(trial.finals, group, final)
                trial.alive[group] &= ~lanes.differ(final, lanes.load(trial.finals, group))
                survivors |= trial.alive[group]
            if not survivors:
                break
        if survivors:
            return number, done
    return -1, done


def recurrences(problem: Problem) -> Search:
    """The larger budget is only for arrays."""
    for budget in BUDGETS[: 1 + bool(problem.arrays)]:
        for series in series_of(problem):
            if len({*series.items}) == 1:
                yield from problem.fitting(_guesses(problem, series, budget))


def _guesses(problem: Problem, series: Series, budget: int) -> Iterator[Term | Effort]:
    items, counts = unrolled(problem.take(slice(4 * SAMPLE)), series.loop, series.items)
    yield Effort(ROUND_WORK * int(counts.max()))
    chosen = [case for case in np.argsort(counts, kind="stable") if counts[case] > 1][:SAMPLE]
    if len(set(problem.target[chosen].tolist())) < SAMPLE // 4:
        return
    each = np.split(items[0], counts.cumsum())
    registers = lane_array(MOST_REGISTERS * GROUPS)
    registers[GROUPS : 2 * GROUPS] = np.arange(UNKNOWN_VALUES).reshape(GROUPS, LANES)
    sampled = np.concatenate([each[case] for case in chosen]), np.cumsum([0, *counts[chosen]]), problem.target[chosen]
    trial = Trial(*sampled, problem.mask, registers, lane_array(GROUPS), np.zeros(GROUPS, np.int64))
    bits = int((items & MASK).max()).bit_length()
    repeats = dict.fromkeys((1, bits if bits <= MOST_ITEM_BITS else 1))
    ways = np.array([*product(problem.allowed((Op.ADD, Op.XOR)), (1, 0), repeats, (0, -1))], WAY)
    for event in _steps(problem, budget):
        if isinstance(event, Effort):
            yield event
            continue
        found, done = _sweep(trial, _code(event, registers), ways, GROUPS if UNKNOWN in parts(event) else 1)
        yield Effort(CALL_WORK + done // 4, len(ways))
        if found >= 0:
            group = int(np.flatnonzero(trial.alive)[0])
            unknown = group * LANES + int(trial.alive[group]).bit_length() - 1
            step = substitute(event, UNKNOWN, unknown)
            yield from _folds(series, step, ways[found], int(trial.finals.flat[unknown]), problem.mask)


def _steps(problem: Problem, budget: int) -> Iterator[Term | Effort]:
    """The expressions of the state and the unknown that map some different states to different ones."""
    random, width = np.random.default_rng(0), (problem.mask & MASK).bit_length()
    states = wrap(random.choice(1 << width, PROBES + 2 * LANES, replace=False))
    unknowns = np.concatenate([np.full(PROBES, PROBE_UNKNOWN), random.integers(UNKNOWN_VALUES, size=2 * LANES)])
    bank = Bank({STATE: states, UNKNOWN: unknowns}, (1, width - 1), problem.allowed(OPERATIONS), unknowns=1)
    seen = Table()
    for block in bank.blocks(budget):
        images = np.sort(block.rows[:, :PROBES] & problem.mask, axis=1)
        whole = np.flatnonzero((images[:, 1:] != images[:, :-1]).all(axis=1))
        yield block.effort.plus(images.size // 3)
        for row in whole[seen.add(fingerprints(block.rows[whole], problem.mask), whole)]:
            yield block.term(block.recipes[row])


def _code(step: Term, registers: Words) -> Words:
    """Lines of (operation, target, left, right), by the registers' first rows. Constants are loaded here."""
    places, lines = {STATE: 0, UNKNOWN: GROUPS}, []  # type: dict[Term, int], list[tuple[int, int, int, int]]
    for part in parts(step):
        if part not in places:
            places[part] = place = len(places) * GROUPS
            if isinstance(part, Apply):
                lines.append((part.op, place * (part != step), places[part.a], places[part.b]))
            elif isinstance(part, int):
                registers[place : place + GROUPS] = part
    return np.array(lines, np.int64).reshape(-1, 4)


def _folds(series: Series, step: Term, way: Any, final: int, mask: int) -> Iterator[Term]:
    """The loop as a term: without masking the state, which some steps do not need, and then with."""

    def masked(term: Term, masking: bool) -> Term:
        return Apply(Op.AND, term, mask) if masking else term

    mix, before, repeats, start = way.tolist()
    for after_step, after_mix in [(False, False), (True, False), (True, True)][: 1 if mask == -1 else 3]:
        entering = masked(Apply(Op(mix), STATE, series.items[0]), after_mix) if before else STATE
        stirring = masked(step, after_step)
        body = Fold(Loop(repeats), entering, stirring) if repeats > 1 else substitute(stirring, STATE, entering)
        body = body if before else masked(Apply(Op(mix), body, series.items[0]), after_mix)
        fold = Fold(series.loop, start & mask, body)
        yield Apply(Op.XOR, fold, final) if final else fold

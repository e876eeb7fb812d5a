"""Strongly typed genetic programming in DEAP, with the learner's kinds of statement, constants, loss and cases.

A tree is written out as Python source and compiled once, which is the fastest way that DEAP can run one.
Tournaments of seven did better on other small tasks than tournaments of three, or lexicase selection.
"""

import math
import operator
import random
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from deap import algorithms, base, gp, tools

from tensor_computer.learn.mcmc.prior import PRIOR
from tensor_computer.learn.problem import Problem
from tensor_computer.tasks.task import Case

POPULATION, GENERATIONS, TOURNAMENT, CROSSOVER, MUTATION, HEIGHT = 500, 60, 7, 0.7, 0.3, 8
CASES, ROUNDS_PER_ELEMENT = 20, 16
VALUES = (
    *(f"({{}} {sign} {{}})" for sign in ("+", "-", "&", "|", "^", "<", "==")),
    *("(({} * {} + 2**31) % 2**32 - 2**31)", "({} // ({} or 1))", "({} % ({} or 1))", "({} >> ({} & 31))"),
    *("min({}, {})", "max({}, {})", "abs({})"),
)
TESTS = ("{} < {}", "{} <= {}", "{} == {}", "{} != {}", "{} & {}", "{} % ({} or 1)")
TICK = "rounds -= 1\nif rounds < 0: return r\n"

Block, Value, Test, Variable = (type(name, (), {}) for name in ("Block", "Value", "Test", "Variable"))


class Fitness(base.Fitness):
    """The total loss."""

    weights = (-1.0,)


class Individual(gp.PrimitiveTree):
    """A tree that gives a routine's body."""

    def __init__(self, nodes: Sequence[Any]) -> None:
        super().__init__(nodes)
        self.fitness = Fitness()

    def clone(self) -> "Individual":
        """A copy that keeps its fitness, so that a tree left unchanged is not run again."""
        copy = Individual(self)
        copy.fitness.wvalues = self.fitness.wvalues
        return copy


def primitives(problem: Problem) -> Any:
    """Every node's value is a piece of source."""
    vocabulary, offered = problem.vocabulary, gp.PrimitiveSetTyped("body", [], Block)

    def add(write: Callable[..., str], takes: list[type], gives: type) -> None:
        offered.addPrimitive(write, takes, gives, name=f"node{offered.prims_count}")

    def block(head: str, body: str) -> str:
        return head + "".join(f"\n {line}" for line in body.splitlines())

    arrays = bool(vocabulary.bases)
    variables = [f"a{at}" for at, argument in enumerate(vocabulary.signature.arguments) if not argument.is_array]
    variables += ["r", "x", "y"]
    leaves = [*variables, "i", *["n", "(v[i] if i < n else 0)"] * arrays]
    for kind, texts in (
        (Value, [*leaves, *leaves, *map(str, dict.fromkeys((*vocabulary.constants, *PRIOR.constants)))]),
        (Variable, variables),
        (Test, leaves),
        (Block, ["pass"]),
    ):
        for text in texts:
            offered.addTerminal(text, kind, name=f"leaf{offered.terms_count}")
    offered.addEphemeralConstant("small", partial(random.randrange, 100), Value)
    for text in VALUES:
        add(text.format, [Value] * text.count("{}"), Value)
    for text in TESTS:
        add(text.format, [Value, Value], Test)
    add(str, [Variable], Variable)
    for _ in range(2):
        add("{} = {}".format, [Variable, Value], Block)
        add("{}\n{}".format, [Block, Block], Block)
    add("{} += {}".format, [Variable, Value], Block)
    add(lambda test, body: block(f"if {test}:", body), [Test, Block], Block)
    add(lambda test, yes, no: block(f"if {test}:", yes) + block("\nelse:", no), [Test, Block, Block], Block)
    add(lambda test, body: block(f"while {test}:", TICK + body), [Test, Block], Block)
    add(lambda end, body: block(f"for i in range({end}):", TICK + body), [Value, Block], Block)
    add("return {}".format, [Value], Block)
    if arrays:
        add("(v[k] if 0 <= (k := {}) < n else 0)".format, [Value], Value)
        add(lambda body: block("for i in range(n):", TICK + body), [Block], Block)
    if vocabulary.writes_arrays:
        add("if 0 <= (at := {}) < n: v[at] = {}".format, [Value, Value], Block)
        add("if i < n: v[i] = {}".format, [Value], Block)
    return offered


def losses(tree: Individual, offered: Any, problem: Problem, cases: Sequence[Case]) -> list[float]:
    """The shaped loss on each case."""
    arguments = problem.vocabulary.signature.arguments
    names = ", ".join("v" if argument.is_array else f"a{at}" for at, argument in enumerate(arguments))
    body = f"r = x = y = i = 0\n{gp.compile(tree, offered)}\nreturn r".replace("\n", "\n ")
    scope: dict[str, Any] = {}
    exec(f"def routine(n, rounds, {names}):\n {body}", scope)
    found = []
    for case in cases:
        copies = [list(a) if isinstance(a, list) else a for a in case.arguments]
        result = scope["routine"](case.size, ROUNDS_PER_ELEMENT * (case.size + 4), *copies)
        loss = 0.0 if case.result is None else _miss(result & (problem.mask or -1), case.result)
        for got, given, wanted in zip(
            (a for a in copies if isinstance(a, list)), case.inputs, case.arrays, strict=True
        ):
            if got != wanted:
                cells = zip(got, given, wanted, strict=True)
                loss += sum(_miss(g, w) * (0.5 + (b != w)) for g, b, w in cells) / len(wanted)
        found.append(loss)
    return found


def _miss(got: int, wanted: int) -> float:
    return 0.0 if got == wanted else 1 + min(32, math.log2(abs(got - wanted))) / 8


def solve(problem: Problem, seed: int, seconds: float) -> bool:
    """Evolve until a tree passes every known case, or for this much CPU time."""
    random.seed(seed)
    offered, cases, deadline = primitives(problem), problem.training[:CASES], time.process_time() + seconds
    toolbox, short = base.Toolbox(), gp.staticLimit(operator.attrgetter("height"), HEIGHT)
    toolbox.register("clone", Individual.clone)
    toolbox.register("mate", short(gp.cxOnePoint))
    toolbox.register("mutate", short(partial(gp.mutUniform, expr=partial(gp.genGrow, min_=0, max_=3), pset=offered)))
    while True:
        population = [Individual(gp.genHalfAndHalf(offered, 2, 5)) for _ in range(POPULATION)]
        for _ in range(GENERATIONS):
            for tree in population:
                if not tree.fitness.valid:
                    tree.fitness.values = (sum(losses(tree, offered, problem, cases)),)
            (best,) = tools.selBest(population, 1)
            if best.fitness.values[0] == 0:
                known = problem.known.cases
                wrong = [case for case, loss in zip(known, losses(best, offered, problem, known), strict=True) if loss]
                if not wrong:
                    return True
                cases = [*cases, *wrong[:4]]
                for tree in population:
                    del tree.fitness.values
                continue
            if time.process_time() > deadline:
                return False
            parents = tools.selTournament(population, POPULATION - 1, TOURNAMENT)
            population = [best, *algorithms.varAnd(parents, toolbox, CROSSOVER, MUTATION)]

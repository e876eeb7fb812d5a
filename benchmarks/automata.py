"""Automata from trained networks, by clustering their hidden states and by AALpy's L* on their outputs alone.

    python -m benchmarks.automata tomita --seeds 10      # seven grammars, from RNNs, GRUs and LSTMs
    python -m benchmarks.automata random --seeds 3       # random automata of 10, 20 and 40 states, from GRUs

An automaton counts if AALpy finds it equivalent to the true Mealy machine, and it has as few states.
"""

import argparse
import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from aalpy import SUL, MealyMachine, RandomWMethodEqOracle, RandomWordEqOracle, bisimilar, run_Lstar

from benchmarks.learning_runs import Results
from benchmarks.timing import print_table
from extraction.automata import find_automaton
from extraction.experiments.training import trained, validation_accuracy
from extraction.programs import divided, extract
from extraction.subject import Subject
from umrnn.model import Network
from umrnn.sequences import Sequences

STRINGS, LENGTH = 1000, 20
MOST_STEPS = 50_000  # of the network, after which L* has failed
ORACLES = {"L*, W-method": RandomWMethodEqOracle, "L*, random words": RandomWordEqOracle}


class Grammar(NamedTuple):
    """A DFA that starts in state 0."""

    successors: list[list[int]]
    accepting: list[int]
    dead: int | None = None


TOMITA = {
    "1": Grammar([[1, 0], [1, 1]], [0], 1),  # 1*
    "2": Grammar([[2, 1], [0, 2], [2, 2]], [0], 2),  # (10)*
    "3": Grammar([[0, 1], [2, 0], [3, 4], [2, 3], [4, 4]], [0, 1, 3], 4),  # no odd run of 0s after an odd run of 1s
    "4": Grammar([[1, 0], [2, 0], [3, 0], [3, 3]], [0, 1, 2], 3),  # no 000
    "5": Grammar([[1, 2], [0, 3], [3, 0], [2, 1]], [0]),  # even numbers of 0s and of 1s
    "6": Grammar([[1, 2], [2, 0], [0, 1]], [0]),  # as many 0s as 1s, modulo 3
    "7": Grammar([[0, 1], [2, 1], [2, 3], [4, 3], [4, 4]], [0, 1, 2, 3], 4),  # 0*1*0*1*
}


def random_grammar(states: int, seed: int) -> Grammar:
    """Over two symbols. One of them goes round all the states, so that each can be reached."""
    draw = random.Random(seed)
    order = draw.sample(range(states), states)
    following = dict(zip(order, order[1:] + order[:1], strict=True))
    successors = [draw.sample([following[state], draw.randrange(states)], 2) for state in range(states)]
    return Grammar(successors, draw.sample(range(states), states // 2))


def strings(grammar: Grammar, seed: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Symbols (T, N), and whether each prefix is accepted. Most strings tend to avoid the dead state."""
    draw, successors = np.random.default_rng(seed), np.array(grammar.successors)
    care, states = draw.random(STRINGS) ** 0.25, np.zeros(STRINGS, np.int64)
    symbols, accepted = draw.integers(2, size=(LENGTH, STRINGS)), np.zeros((LENGTH, STRINGS), np.int64)
    for step, row in enumerate(symbols):
        row ^= (successors[states, row] == grammar.dead) & (draw.random(STRINGS) < care)
        states = successors[states, row]
        accepted[step] = np.isin(states, grammar.accepting)
    return torch.from_numpy(symbols), torch.from_numpy(accepted)


def network_for(grammar: Grammar, cell: str, seed: int) -> tuple[Network, Sequences, float]:
    """A trained network, its data, and its accuracy on strings that it was not trained on."""
    symbols, accepted = strings(grammar, seed)
    model = trained(symbols, accepted, cell, max(16, len(grammar.successors)), seed).requires_grad_(False)
    return model, Sequences.of(symbols.unbind(1), accepted.unbind(1)), validation_accuracy(model, symbols, accepted)


def mealy(successors: list[list[int]], outputs: list[list[int]]) -> MealyMachine:
    """Tables as AALpy's machine."""
    rows = enumerate(zip(outputs, successors, strict=True))
    return MealyMachine.from_state_setup({at: dict(enumerate(zip(*row, strict=True))) for at, row in rows})


def is_right(machine: MealyMachine, grammar: Grammar) -> bool:
    """Whether it is the grammar's minimal Mealy machine."""
    truth = mealy(grammar.successors, [[int(each in grammar.accepting) for each in row] for row in grammar.successors])
    truth.minimize()
    return bool(bisimilar(machine, truth)) and len(machine.states) == len(truth.states)


class Queried(SUL):
    """A network for L* to question. It reads no prefix twice."""

    def __init__(self, model: Network) -> None:
        super().__init__()
        self.layer, self.model, self.word = model.layers[0], model, tuple[int, ...]()
        self.sums = self.layer.given(torch.arange(len(model.vocabulary))).unbind()
        self.seen: dict[tuple[int, ...], tuple[torch.Tensor, int]] = {(): (torch.zeros(model.hidden), 0)}

    def pre(self) -> None:
        """Start a word."""
        self.word = ()

    def post(self) -> None:
        """End it."""

    def step(self, letter: int) -> int:
        """The top class after one more symbol."""
        state, self.word = self.seen[self.word][0], (*self.word, letter)
        if self.word not in self.seen:
            if len(self.seen) > MOST_STEPS:
                raise TimeoutError
            state = self.layer.cell.update(self.sums[letter], self.layer.own(state), state)
            self.seen[self.word] = state, int(self.model.read_out(state).argmax())
        return self.seen[self.word][1]


def by_clusters(model: Network, data: Sequences, seed: int) -> MealyMachine:
    """The automaton that `analysis=program` starts from."""
    subject, draw = Subject(model, data), np.random.default_rng(seed)
    fit = find_automaton(subject, divided(subject, draw)[0], draw)
    assert fit is not None
    return mealy(fit.machine.successors.tolist(), fit.machine.outputs[..., 0].tolist())


def by_queries(oracle: Any, model: Network, data: Sequences, seed: int) -> MealyMachine | None:
    """L* with an equivalence oracle at its default settings, but with words no longer than the data's."""
    random.seed(seed)
    system, lengths = (
        Queried(model),
        {"min_walk_len": 1, "max_walk_len": LENGTH} if oracle is RandomWordEqOracle else {},
    )
    try:
        return run_Lstar([0, 1], system, oracle([0, 1], system, **lengths), "mealy", print_level=0)
    except TimeoutError:
        return None


def measure(grammar: Grammar, cell: str, seed: int) -> dict[str, Any]:
    """Whether each method is right and its CPU seconds."""
    model, data, accuracy = network_for(grammar, cell, seed)
    methods: dict[str, Callable[..., Any]] = {name: partial(by_queries, each) for name, each in ORACLES.items()}
    record: dict[str, Any] = {"accuracy": accuracy}
    for name, method in ({"clusters": by_clusters} | methods).items():
        started = time.process_time()
        with torch.inference_mode():
            machine = method(model, data, seed)
        record[name] = {"seconds": time.process_time() - started, "right": bool(machine) and is_right(machine, grammar)}
    return record | {"seconds": record["clusters"]["seconds"]}


def measure_program(grammar: Grammar, cell: str, seed: int) -> dict[str, Any]:
    """The whole extraction's verdict, CPU seconds and causal scores."""
    model, data, _ = network_for(grammar, cell, seed)
    started = time.process_time()
    found = extract(model, data, seed=seed)
    causal = [variable.causal for variable in found.variables]
    return {
        "seconds": time.process_time() - started,
        "verdict": found.verdict,
        "causal": causal,
        "python": found.python,
    }


def main() -> None:
    """Run what is not yet stored, and print a table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("family", choices=["tomita", "random"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--programs", action="store_true", help="also extract each whole program, on the first seed")
    parser.add_argument("--results", type=Path, default=Path("outputs/benchmarks/automata.json"))
    options = parser.parse_args()
    torch.set_num_threads(1)
    results, seeds = Results(options.results), range(options.first, options.first + options.seeds)
    cases = {
        f"Tomita {name}, {cell}": [(grammar, cell, seed) for seed in seeds]
        for name, grammar in TOMITA.items()
        for cell in ("tanh", "gru", "lstm")
    }
    if options.family == "random":
        cases = {f"{n} states": [(random_grammar(n, seed), "gru", seed) for seed in seeds] for n in (10, 20, 40)}
    by_clusters(*network_for(TOMITA["1"], "gru", 0)[:2], 0)  # loads the kernels, which is not timed
    runs = {name: [results.get(f"{name}, {c[2]}", partial(measure, *c)) for c in each] for name, each in cases.items()}
    runs["All"] = [run for each in runs.values() for run in each]

    def cell(each: list[dict[str, Any]]) -> str:
        return f"{sum(run['right'] for run in each)}, {1000 * statistics.median(run['seconds'] for run in each):.0f} ms"

    names = ["clusters", *ORACLES]
    rows = [
        [
            name,
            len(each),
            f"{min(run['accuracy'] for run in each):.2%}",
            *(cell([run[n] for run in each]) for n in names),
        ]
        for name, each in runs.items()
    ]
    print_table("Minimal automata, and median CPU time", ["Grammar", "Networks", "Least accuracy", *names], rows)
    if options.programs:
        found = {name: results.get(f"{name}, program", partial(measure_program, *c[0])) for name, c in cases.items()}
        rows = [
            [name, run["verdict"], run["seconds"], ", ".join(f"{a:.1%} ({b:.1%})" for a, b, _ in run["causal"])]
            for name, run in found.items()
        ]
        print_table("Whole programs", ["Grammar", "Verdict", "CPU seconds", "Interventions (random pushes)"], rows)


if __name__ == "__main__":
    main()

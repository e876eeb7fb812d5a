"""From a network to a program: propose, choose, check, and find each variable's place.

extraction = extract(model, sequences)
print(extraction.python, extraction.verdict, extraction.counterexample)
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from extraction import sampling
from extraction.automata import Fit
from extraction.causal import CausalTest
from extraction.cost import CLOSE, cost
from extraction.counterexamples import shortest_counterexample
from extraction.proposals import Proposer
from extraction.records import Automaton, Extraction, StateVariable, Verdict
from extraction.subject import MAX_STEPS, POSITIONS, Integers, Sample, Subject, Trace
from extraction.tables import Learner
from extraction.transducer import NO_VALUE, Transducer
from extraction.writing import function_of, named, narrowed, update_of
from tensor_computer.language.machine import run_rows
from tensor_computer.learn.answers import TreeAnswer
from umrnn.model import Network
from umrnn.sequences import Sequences

SHORT_BITS = 300  # a close program that is no longer ends the search
SHORT_TABLE_BITS = 100  # or, if it is an automaton, whose states may be numbered better or be a counter's values
HELD_OUT = 5  # one in so many of the data's sequences
JUDGED = ("data", "fresh")  # the kinds of input that decide the verdict
CONVINCING = 50  # outputs that the best constant gets wrong; held-out data with fewer is not a test by itself
CONFIDENT, APPROXIMATE = 0.5, 0.25
MACHINE_SEQUENCES = 32  # of each kind


class Candidate(NamedTuple):
    """A program, and its errors as a share of the best constant's."""

    program: Transducer
    error: float

    @property
    def cost(self) -> tuple[bool, float]:
        """Lower is better."""
        return cost(self.program.bits, self.error)


@torch.no_grad()
def extract(
    model: Network,
    data: Sequences,
    *,
    numbers: Tensor | None = None,
    labelled: bool = True,
    seed: int = 0,
    stopping: Callable[[], bool] = lambda: False,
) -> Extraction:
    """The shortest program that was found to give a network's outputs on inputs like those of `data`.

    The targets' values are never read. `numbers` (P, K) are the inputs that the program should take, if the network
    reads them in another form. The program gives a class by its label, if it has one and is `labelled`.
    """
    subject, random = Subject(model, data, numbers, labelled), np.random.default_rng(seed)
    fitting, rest, held_out = divided(subject, random)
    program, fit = _searched(Learner(seed, stopping), subject, fitting, rest, random)
    program = named(program)
    samples = {"fresh": sampling.fresh, "longer": sampling.longer, "repetitive": sampling.repetitive}
    traces = {"data": subject.trace(held_out)} | {
        kind: subject.trace(draw(subject, random)) for kind, draw in samples.items()
    }
    outputs = {kind: program.run(subject.alphabet[trace.sample.symbols]).outputs for kind, trace in traces.items()}
    agreement = {
        kind: 1 - int(t.errors(outputs[kind]).sum()) / max(1, int(t.scored.sum())) for kind, t in traces.items()
    }
    answer = TreeAnswer(function_of(program, subject))
    verdict, reason = _verdict(subject, traces, outputs)
    for kind in ("data", "longer"):
        _check_on_machine(answer, subject, traces[kind].sample, outputs[kind])
    return Extraction(
        answer.python.source,
        _variables(subject, program, CausalTest(subject, program, fitting, traces["fresh"], random)),
        verdict,
        agreement,
        _automaton(subject, fit) if program.found_as == "clusters" else None,
        shortest_counterexample(subject, program, list(traces.values()), random),
        reason,
        answer,
    )


def divided(subject: Subject, random: np.random.Generator) -> tuple[Trace, Sample, Sample]:
    """The network on some of the data and on new inputs, to fit to; the data that may be fitted; and that held out."""
    order = random.permutation(len(subject.data.lengths))
    held_out, rest = np.split(order, [max(1, len(order) // HELD_OUT)])
    fitting = sampling.fresh(subject, random)
    if not len(rest):
        return subject.trace(fitting), fitting, subject.data.part(held_out)
    fitting = sampling.joined(subject.data.part(rest[: len(fitting.lengths)]), fitting)
    return subject.trace(fitting), subject.data.part(rest), subject.data.part(held_out)


def _searched(
    learner: Learner, subject: Subject, fitting: Trace, data: Sample, random: np.random.Generator
) -> tuple[Transducer, Fit | None]:
    """The best program and automaton for `fitting` or, if that is not even close on the `data`, for the data alone.

    New inputs may break a rule that the data keeps, such as that brackets match, and then the network's outputs on
    them are arbitrary.
    """
    first = _chosen(proposer := Proposer(learner, subject, fitting, random))
    if first.error <= CLOSE or learner.stopping():
        return first.program, proposer.automaton
    trace = subject.trace(data)
    error = trace.relative_error(first.program.run(subject.alphabet[data.symbols]).outputs)
    if error > CLOSE and trace.guessing_errors >= CONVINCING and subject.confidence(trace) >= CONFIDENT:
        other = _chosen(narrow := Proposer(learner, subject, trace, random))
        if other.error <= CLOSE and other.program.bits <= max(SHORT_BITS, first.program.bits):
            return other.program, narrow.automaton
    return first.program, proposer.automaton


def _chosen(proposer: Proposer) -> Candidate:
    subject, trace = proposer.subject, proposer.trace
    inputs = subject.alphabet[trace.sample.symbols]

    def weighed(program: Transducer) -> Candidate:
        return Candidate(program := program.without_unused(), _error(subject, trace, program.run(inputs).outputs))

    best = weighed(proposer.constant())
    proposals: Iterable[Transducer] = proposer if trace.guessing_errors else ()
    for candidate in map(weighed, proposals):
        best = min(best, candidate, key=lambda each: each.cost)
        is_short = best.program.bits <= (SHORT_TABLE_BITS if best.program.found_as == "clusters" else SHORT_BITS)
        if (best.error <= CLOSE and is_short) or proposer.learner.stopping():
            break
    for _ in best.program.states:
        best = next((each for each in map(weighed, narrowed(best.program)) if each.error <= best.error), best)
    return best


def _error(subject: Subject, trace: Trace, outputs: Integers) -> float:
    """Wrong outputs as a share of the best constant's. A regressor that is a little off is judged by its distance."""
    error = trace.relative_error(outputs)
    if subject.is_classifier or error <= CLOSE:
        return error
    wanted = trace.scored_outputs.astype(float)
    distance, spread = (np.abs(each - wanted).mean() for each in (outputs[trace.scored], np.median(wanted, 0)))
    return min(error, float(distance / max(spread, 1e-9)))


def _verdict(subject: Subject, traces: dict[str, Trace], outputs: dict[str, Integers]) -> tuple[Verdict, str]:
    """Judged on sequences that took no part in the search."""
    if not any(traces[kind].guessing_errors for kind in JUDGED):
        return "unsolved", "The network gives the same output whatever it reads, so there is no rule to extract."
    is_confident = subject.confidence(traces["data"]) >= CONFIDENT
    if not is_confident and subject.is_classifier:
        return "unsolved", "The network is hardly surer than chance, so its top class follows no learned rule."
    parting = [kind for kind, trace in traces.items() if trace.relative_error(outputs[kind]) > CLOSE]
    caveat = f" On {' or '.join(parting)} inputs they often part." if parting else ""
    if is_confident and not set(parting) & set(JUDGED):
        return "solved", f"The program gives the network's outputs on inputs like its data.{caveat}"
    if is_confident and "data" not in parting and traces["data"].guessing_errors >= CONVINCING:
        return "approximate", f"The program gives the network's outputs on the held-out data.{caveat}"
    reason = "No short program was found that gives the network's outputs."
    if (error := max(_error(subject, traces[kind], outputs[kind]) for kind in JUDGED)) > APPROXIMATE:
        return "unsolved", f"{reason} This is the best."
    return "approximate", f"{reason} This one's error is {error:.1%} of the best constant's."


def _check_on_machine(answer: TreeAnswer, subject: Subject, sample: Sample, outputs: Integers) -> None:
    """The machine code must give what was scored."""
    lengths = sample.lengths[:MACHINE_SEQUENCES].tolist()
    rows = [subject.alphabet[sample.symbols[:length, at]].tolist() for at, length in enumerate(lengths)]
    outcomes = run_rows(answer.program, [([*map(subject.inputs.value, row)],) for row in rows])
    for at, (outcome, length) in enumerate(zip(outcomes, lengths, strict=True)):
        wanted = [*map(subject.outputs.value, outputs[:length, at].tolist())]
        is_undefined = (
            None in wanted or NO_VALUE in outputs[:length, at] or (subject.outputs.labels and outputs.min() < 0)
        )
        assert is_undefined or outcome.is_exhausted or outcome.results == (wanted,), f"the machine gave {outcome}"


def _variables(subject: Subject, program: Transducer, test: CausalTest) -> list[StateVariable]:
    shown = subject.data.part(slice(max(1, POSITIONS // len(subject.data.symbols))))
    values = program.run(subject.alphabet[shown.symbols]).values[1:].transpose(1, 0, 2)[shown.within.T]
    if (cut := np.flatnonzero(shown.lengths == MAX_STEPS)).size:  # the rest of that sequence was not read
        values = values[: shown.lengths[: cut[0] + 1].sum()]
    return [
        StateVariable(
            state.variable.name, update_of(state, program, subject), torch.tensor(values[:, at]), *test.located(at)
        )
        for at, state in enumerate(program.states)
    ]


def _automaton(subject: Subject, fit: Fit | None) -> Automaton | None:
    if fit is None:
        return None
    symbols = [str(subject.inputs.written(row)) for row in subject.alphabet.tolist()]
    outputs = [[str(subject.outputs.written(output)) for output in row] for row in fit.machine.outputs.tolist()]
    return Automaton(symbols, fit.machine.successors.tolist(), outputs)

"""The shortest input on which a network and a program part.

Shapes: T steps, N sequences, V variables, O numbers in an output.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from extraction.records import Counterexample
from extraction.subject import Integers, Sample, Subject, Trace
from extraction.transducer import NO_VALUE, Transducer

BEAM, MOST_SYMBOLS, DEEPEST = 1024, 16, 100
MOST_SHRUNK = 256  # steps; each round of shrinking runs as many sequences


def shortest_counterexample(
    subject: Subject, program: Transducer, traces: Sequence[Trace], random: np.random.Generator
) -> Counterexample | None:
    """The shortest that `traces` hold or an adversary finds, with every step left out that can be."""
    found = [each for trace in traces for each in _earliest(subject, program, trace)]
    found += _adversary(subject, program, min([DEEPEST, *(len(each) - 1 for each in found)]), random)
    if not found:
        return None
    symbols = min(found, key=len)
    while 1 < len(symbols) <= MOST_SHRUNK:
        shorter = np.stack([np.delete(symbols, step) for step in range(len(symbols))], 1)
        trace = subject.trace(Sample(shorter, np.full(len(symbols), len(shorter))))
        if (failing := next(_earliest(subject, program, trace), None)) is None:
            break
        symbols = failing
    network = subject.trace(Sample(symbols[:, None], np.array([len(symbols)]))).outputs[-1, 0].tolist()
    ours = program.run(subject.alphabet[symbols[:, None]]).outputs[-1, 0].tolist()
    inputs = [subject.inputs.written(row) for row in subject.alphabet[symbols].tolist()]
    written = subject.outputs.written
    return Counterexample(inputs, written(network), None if NO_VALUE in ours else written(ours))


def _earliest(subject: Subject, program: Transducer, trace: Trace) -> Iterator[Integers]:
    """The symbols up to a trace's earliest error, if it has one."""
    for step, sequence in np.argwhere(trace.errors(program.run(subject.alphabet[trace.sample.symbols]).outputs))[:1]:
        yield trace.sample.symbols[: step + 1, sequence]


def _adversary(subject: Subject, program: Transducer, depth: int, random: np.random.Generator) -> Iterator[Integers]:
    """Beam search for inputs on which the network is least sure of the program's output. Short ones are all tried."""
    size = len(subject.alphabet)
    states, values, prefixes = (
        torch.zeros(1, subject.model.hidden).to(subject.model.wy),
        None,
        np.zeros((0, 1), np.int64),
    )
    for step in range(depth):
        choices = (
            np.arange(size) if size <= MOST_SYMBOLS else np.append([0, size - 1], random.choice(size, MOST_SYMBOLS - 2))
        )
        parents, symbols = np.repeat(np.arange(len(states)), len(choices)), np.tile(choices, len(states))
        states, prefixes = subject.step(states[parents], symbols), np.vstack([prefixes[:, parents], symbols])
        run = program.run(subject.alphabet[symbols][None], None if values is None else values[parents])
        scored = subject.scored(Sample(prefixes, np.full(len(symbols), step + 1)))[-1]
        if (wrong := (subject.decided(states) != run.outputs[0]).any(1) & scored).any():
            yield prefixes[:, wrong.argmax()]
            return
        kept = _margins(subject, states, run.outputs[0]).argsort(stable=True)[: BEAM // len(choices)].numpy()
        states, values, prefixes = states[kept], run.values[1, kept], prefixes[:, kept]


def _margins(subject: Subject, states: Tensor, outputs: Integers) -> Tensor:
    """How far (N,) the network is from giving something else."""
    if not subject.is_classifier:
        return -(subject.numbers(states) - torch.from_numpy(outputs)).abs().amax(1)
    logits = subject.model.read_out(states)
    top = logits.topk(min(2, logits.shape[1])).values
    return top[:, 0] - top[:, -1]

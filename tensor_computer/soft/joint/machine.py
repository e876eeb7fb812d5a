"""The soft machine whose program is soft and whose state is exact.

Each slot is a distribution over whole statements, and the machine holds a joint distribution over whole states: the
variables and the arrays together. So values stay correlated with each other and with the branch that was taken. Without
a loop, it computes the chance that a program drawn from the slots is right. In a loop, each turn draws anew.
"""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tensor_computer.discrete.interpreter import entry_point
from tensor_computer.soft.joint.effects import WAYS, Code, Frame, lowered
from tensor_computer.soft.joint.graph import FULL, MOST_STATES, UNKNOWN, Graph, connect
from tensor_computer.soft.joint.outline import Blocks
from tensor_computer.soft.joint.passes import DONE, LANES, Floats, Tape, aligned, backward, forward, score
from tensor_computer.statements.vocabulary import Row, Vocabulary
from tensor_computer.tasks.task import Case
from train_harness.threads import in_parallel

FLOOR = 1e-20  # is added to a chance, so that a case which no program gets right has a finite loss
SHARES = 4  # of a batch, which threads take. Not one for each core, or the cores would decide how gradients round.


class Example:
    """A case, with as much of its graph as has been needed. A run is lost if a word leaves `values`, or on a fault."""

    def __init__(
        self, vocabulary: Vocabulary, variables: Sequence[int], case: Case, values: Collection[int], turns: int
    ) -> None:
        self.frame, self.turns = Frame.of(vocabulary, case.arguments, variables), turns
        self.start, codes = self.frame.start, sorted(values)
        self.graph = Graph.of(np.array(codes, np.int32), self.start)
        right = {} if case.result is None else {variables.index(vocabulary.result): case.result}
        if vocabulary.writes_arrays:
            right.update(enumerate((word for array in case.arrays for word in array), len(variables)))
        self.wanted = sum(codes.index(word) << self.graph.bits * place for place, word in right.items())
        self.counted = sum((1 << self.graph.bits) - 1 << self.graph.bits * place for place in right)


class Likelihood(NamedTuple):
    """How well programs explain some examples."""

    objective: Tensor  # (programs,): the mean of log P(right) - conditioning × log P(finishing), with its gradient
    right: Tensor  # (programs, examples): P(right)


class JointMachine:
    """Runs soft programs whose slots choose among `statements`, and whose loop among `headers`, on the CPU.

    Each visit to a slot keeps at most `beam` states, for `LANES` programs together.
    """

    def __init__(
        self, vocabulary: Vocabulary, blocks: Blocks, statements: Row, headers: Row, *, turns: int, beam: int
    ) -> None:
        codes = lowered(vocabulary, statements), lowered(vocabulary, headers), lowered(vocabulary, headers, again=True)
        visits = [blocks.visits(most, len(statements)) for most in range(turns + 1)]
        self._workers = [_Worker(codes, visits, beam) for _ in range(SHARES)]

    def __call__(
        self, slots: Tensor, header: Tensor, examples: Sequence[Example], conditioning: float = 0.0
    ) -> Likelihood:
        """Weights are (programs, slots, statements) and (programs, headers). No example may be there twice."""
        weights = torch.cat([slots.flatten(1), header], 1)
        programs, size = weights.shape
        groups = -(-programs // LANES)
        lanes = aligned(groups * size * LANES).reshape(groups, size, LANES)
        lanes[:] = np.resize(weights.detach().cpu().numpy(), (groups, LANES, size)).transpose(0, 2, 1)
        found = np.empty((2, len(examples), groups, LANES), np.float32)

        def share(number: int) -> Floats:
            slopes = aligned(lanes.size).reshape(groups, -1)
            for at in range(number, len(examples), SHARES):
                for group in range(groups):
                    run = self._workers[number].run
                    found[:, at, group] = run(examples[at], lanes[group].ravel(), conditioning, slopes[group])
            return slopes.reshape(lanes.shape)

        gradient = np.add.reduce(in_parallel([partial(share, number) for number in range(SHARES)]))
        slopes = torch.from_numpy(gradient).mT.flatten(0, 1)[:programs].to(weights) / len(examples)
        objective, right = torch.from_numpy(found).flatten(2)[..., :programs].mT.to(weights)
        return Likelihood(_WithGradient.apply(weights, objective.mean(1), slopes), right)


class _WithGradient(torch.autograd.Function):
    """Gives autograd a value whose gradient was found along with it, as `ctc_loss` does."""

    @staticmethod
    def forward(context: Any, weights: Tensor, value: Tensor, slopes: Tensor) -> Tensor:
        context.save_for_backward(slopes)
        return value.clone()

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        return upstream[:, None] * context.saved_tensors[0], None, None


class _Worker:
    """What one share of a batch needs to run its examples."""

    def __init__(self, codes: Sequence[Code], visits: Sequence[NDArray[Any]], beam: int) -> None:
        self.codes, self.visits, self.tape = codes, visits, Tape.of(len(visits[-1]), beam)
        statements = max(len(code.entries) for code in codes)
        self.scratch = np.zeros(MOST_STATES * WAYS, np.uint32), np.zeros(statements, np.uint32)

    def run(self, example: Example, weights: Floats, conditioning: float, slopes: Floats) -> tuple[Floats, Floats]:
        """Each lane's objective and its chance of being right. The objective's gradient is added to `slopes`."""
        graph, visits, sums = example.graph, self.visits[example.turns], np.empty(2 * LANES, np.float32)
        fresh = not graph.spans[0].any()
        self._forward(example, visits, weights)
        _call(score, graph, self.tape, example.wanted, example.counted, sums)
        right, finished = sums.reshape(2, LANES) + np.float32(FLOOR)
        given = conditioning * sums[:LANES] / right  # where nothing is right, there is no reason to lose runs
        if graph.counts[FULL]:
            example.graph = Graph.of(graph.values, example.start)
        if graph.counts[FULL] and not fresh:  # what earlier runs left must not change the result
            _call(backward, graph, visits[:0], weights, self.tape, sums, slopes)  # which only clears the tape
            return self.run(example, weights, conditioning, slopes)
        _call(backward, graph, visits, weights, self.tape, np.concatenate([1 / right, -given / finished]), slopes)
        return np.log(right) - given * np.log(finished), sums[:LANES]

    def _forward(self, example: Example, visits: NDArray[Any], weights: Floats) -> None:
        graph, tape, paused = example.graph, self.tape, DONE
        while (paused := _call(forward, graph, visits, weights, tape, paused)) != DONE:
            part, states = int(visits[paused]["part"]), tape.states[paused, : tape.kept[paused]]
            states = states[graph.spans[states, part, 0] == UNKNOWN]
            before, code = graph.words(states), self.codes[part]
            changing = np.where(code.stores, graph.size, len(example.frame.variables))
            _call(connect, graph, part, states, before, example.frame.effects(code, before), changing, *self.scratch)


def _call(function: Any, *arguments: Any) -> Any:
    return entry_point(function, *arguments)(*arguments)

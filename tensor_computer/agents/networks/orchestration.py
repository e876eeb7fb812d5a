"""Learning the program that drives a pretrained network, from its unlabelled tensors and labelled images.

Until every weight is in its place a program scores no better than chance, so there is no slope to climb. The search
therefore tries every chain that the shapes allow on a few images, shortest first, and climbs from the best of them.

    The learner chooses  Among
    The input            Any single numbers as its scale and offset, or none
    The layers           Any number of the matrices and kernels, in any order that the shapes allow
    A convolution        Stride 1 or 2; no padding or half the kernel; then no pool, or the maximum or mean of 2 x 2, 3
                         x 3 or the whole map
    After each layer     Any bias of the right length, or none; a ReLU, or none
    The class            The largest score, or the smallest

A bias too small to matter may be left out, or mistaken for its decoy.
"""

import heapq
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle, takewhile

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from tensor_computer.agents.networks.mnist import Images
from tensor_computer.agents.networks.steps import Plan, Step
from tensor_computer.agents.networks.wiring import Space, Wiring
from train_harness.errors import UserError
from train_harness.run import Run

GLIMPSE = 48  # images on which a skeleton is tried
CLIMBED = 3  # skeletons of each depth, at most: after the best, only those whose scores show a signal
SIGNAL = 1.0  # in standard deviations, by which the label's score stands out
UNMISTAKABLE = 1.8  # a signal after which no other skeleton is tried
FIRST_RUNG, GROWTH = 256, 4  # images in a race's first round, and how many times more in each next one
SURE = 3.0  # standard errors
MIDDLE_RUNG = 1024  # the plain choices are settled on this many images, and the close ones on all that are hard
HARD_LOSS = 0.998  # the share of the loss that the hard images hold
CALIBRATED = 1.25  # times the least cross-entropy, within which scores count as log-probabilities
NEWTON_STEPS = 12
AT_ONCE = 128


def with_decoys(
    tensors: Iterable[NDArray[np.float32]], decoys: int, random: np.random.Generator
) -> dict[str, NDArray[np.float32]]:
    """The tensors in a random order and under names that say nothing, each with decoys of its own shape.

    A decoy holds the tensor's values in another order; that of a single number is 2 to 8 times as large or as small.
    """
    found = []
    for tensor in tensors:
        found.append(tensor)
        for _ in range(decoys):
            factor = random.uniform(2, 8) ** random.choice([-1, 1]) if tensor.size == 1 else 1
            found.append((factor * random.permutation(tensor.ravel())).astype(np.float32).reshape(tensor.shape))
    return {f"t{place:02}": found[which] for place, which in enumerate(random.permutation(len(found)))}


class Orchestrator:
    """Reads only the tensors' shapes. Their values reach it through the GPU commands of the programs that it tries."""

    def __init__(self, run: Run, tensors: Mapping[str, NDArray[np.float32]], images: Images, classes: int) -> None:
        self.run, self.tensors, self.classes = run, tensors, classes
        self.space = Space({name: tensor.shape for name, tensor in tensors.items()}, images.pixels.shape[1:], classes)
        self.candidates = 0
        self._centring = True  # until the last climb, each class's mean score is taken off, as a bias might do
        self._calibrated = False
        self._memory = {name: torch.from_numpy(tensor).to(run.device) for name, tensor in tensors.items()}
        self._pixels, self._labels = (torch.from_numpy(array).to(run.device) for array in images[:2])

    @torch.no_grad()
    def learn(self) -> Plan:
        """The best program that was found before the run had to stop."""
        found: list[Wiring] = []
        for depth in range(1, len(self.space.matrices) + 1):
            found += [self._climb(skeleton, FIRST_RUNG) for skeleton in self._best_skeletons(depth)]
            if found:
                found = [self._race(found, FIRST_RUNG)]
                if self.run.stopping or self._read(found[0])[1] > (1 + 1 / self.classes) / 2:
                    break
        if not found:
            raise UserError("No chain of these tensors leads from an image to a score for each class.")
        best = self._race(list(dict.fromkeys([*found, *self.space.rectified(found[0])])), FIRST_RUNG)
        best = self._climb(best, MIDDLE_RUNG)
        smallest = self._read(best)[0]
        if not self.run.stopping:
            self._narrow(best)
        best = self._climb(best, len(self._labels))
        steps = best.steps()
        tensors = {step.operand: self.tensors[step.operand] for step in steps if step.operand}
        return Plan(self.space.image, steps, tensors, smallest=smallest)

    def _best_skeletons(self, depth: int) -> list[Wiring]:
        """Those whose scores go most with the labels, either way round."""

        def scored() -> Iterator[tuple[float, Wiring]]:
            trail, labels = _Trail(self._pixels[:GLIMPSE].float(), self._memory), self._labels[:GLIMPSE, None]
            for skeleton in self.space.skeletons(depth):
                self.candidates += 1
                scores = trail.run(skeleton.steps())
                signal = abs(_standardized(scores - scores.mean(0)).gather(1, labels).mean().item())
                yield signal, skeleton
                self.run.progress.show(f"chains of {depth}", figures={"candidates": self.candidates})
                if signal > UNMISTAKABLE or self.run.stopping:
                    return

        best = heapq.nlargest(CLIMBED, scored(), key=lambda pair: pair[0])
        return [skeleton for rank, (signal, skeleton) in enumerate(best) if not rank or signal > SIGNAL]

    def _climb(self, wiring: Wiring, images: int) -> Wiring:
        """Make each choice in turn, judging on at most this many images, until none would change."""
        choices, visited, settled = self.space.choices(len(wiring.layers)), {wiring}, 0
        for others in cycle(choices):
            if settled == len(choices) or self.run.stopping:
                break
            entrants = [each for each in dict.fromkeys(others(wiring)) if each not in visited]
            self.candidates += len(entrants)
            wiring = self._race([wiring, *entrants], images) if entrants else wiring
            settled = settled + 1 if wiring in visited else 0
            visited.add(wiring)
            self.run.progress.show("climbing", figures={"candidates": self.candidates})
        return wiring

    def _narrow(self, wiring: Wiring) -> None:
        """Prepare to tell a nearly right program from its neighbours, which the images that it is sure of cannot.

        If its scores look trained by cross-entropy, they are then judged as they are: the true program is at the
        minimum of that loss, and only near that of a rescaled one.
        """
        scores = self._scores([wiring], 0, len(self._labels))
        losses = _fitted(scores, self._labels)[1][0]
        self._centring, self._calibrated = (
            False,
            bool(_losses(scores.mT, self._labels).sum() < CALIBRATED * losses.sum()),
        )
        ordered, order = losses.sort(descending=True, stable=True)
        count = int((ordered.cumsum(0) < HARD_LOSS * losses.sum()).sum())
        kept = order[: max(count, MIDDLE_RUNG)].sort().values
        self._pixels, self._labels = self._pixels[kept], self._labels[kept]

    def _race(self, entrants: Sequence[Wiring], images: int) -> Wiring:
        """The best on ever more images, until the first entrant is surely beaten or no other could still win."""
        images = min(images, len(self._labels))
        scores, seen = torch.empty(len(entrants), 0, self.classes, device=self._labels.device), 0
        while True:
            end = min(images, max(FIRST_RUNG, GROWTH * seen))
            scores, seen = torch.cat([scores, self._scores(entrants, seen, end)], 1), end
            labels = self._labels[:seen]
            losses = (
                _losses(scores.mT, labels) if self._calibrated else _fitted(scores, labels)[1]
            )  # (entrants, images)
            means = losses.double().mean(1).tolist()
            best = min(range(len(entrants)), key=lambda at: (means[at], len(entrants[at].steps())))
            behind = losses - losses[best]
            close = behind.mean(1) < SURE * behind.std(1) / math.sqrt(seen)  # not so for an exact tie
            kept = [at for at, is_close in enumerate(close.tolist()) if is_close or at == best]
            self.run.board.scalars({"search/loss": means[best]}, self.run.steps + self.candidates)
            if kept[0] != 0 or len(kept) == 1:
                return entrants[best]
            if seen == images or self.run.stopping:
                # Before the last climb, a bias that wins narrowly is as likely a decoy that fits the noise.
                doubtful = self._centring and entrants[best].biases - entrants[0].biases
                return entrants[0 if doubtful else best]
            entrants, scores = [entrants[at] for at in kept], scores[kept]

    def _scores(self, entrants: Sequence[Wiring], start: int, end: int) -> Tensor:
        programs = [wiring.steps() for wiring in entrants]
        trails = (_Trail(pixels.float(), self._memory) for pixels in self._pixels[start:end].split(AT_ONCE))
        scores = torch.cat([torch.stack([trail.run(steps) for steps in programs]) for trail in trails], 1)
        return scores - scores.mean(1, keepdim=True) if self._centring else scores

    def _read(self, wiring: Wiring) -> tuple[bool, float]:
        """Whether the class is that of the smallest score, and the accuracy of reading it so."""
        scores, labels = self._scores([wiring], 0, FIRST_RUNG)[0], self._labels[:FIRST_RUNG]
        gain = _fitted(scores[None], labels)[0].squeeze()
        return bool(gain < 0), ((gain * scores).argmax(1) == labels).float().mean().item()


class _Trail:
    """Runs programs on one batch. What a program has in common with the start of the last is not run again."""

    def __init__(self, pixels: Tensor, memory: Mapping[str, Tensor]) -> None:
        self.memory, self.values = memory, [pixels]
        self.steps: Sequence[Step] = ()

    def run(self, steps: Sequence[Step]) -> Tensor:
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(steps, self.steps, strict=False))))
        del self.values[shared + 1 :]
        for step in steps[shared:]:
            self.values.append(step(self.values[-1], self.memory.get(step.operand or "")))
        self.steps = steps
        return self.values[-1].flatten(1)


def _standardized(scores: Tensor) -> Tensor:
    centred = scores - scores.mean(-1, keepdim=True)
    return (centred / centred.square().mean((-2, -1), keepdim=True).sqrt()).nan_to_num(0, 0, 0)


def _losses(scores: Tensor, labels: Tensor) -> Tensor:
    """From (programs, classes, images) to each image's cross-entropy under each program."""
    return functional.cross_entropy(scores, labels.expand(len(scores), -1), reduction="none")


def _fitted(scores: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """For each program, the factor on its scores that gives the least cross-entropy, and each image's with it."""
    scores = _standardized(scores).mT.contiguous()  # (programs, classes, images)
    right = scores.gather(1, labels.expand(len(scores), 1, -1))
    gain = scores.new_zeros(len(scores), 1, 1)
    for _ in range(NEWTON_STEPS):
        weighted = (gain * scores).softmax(1) * scores
        expected = weighted.sum(1, keepdim=True)
        curvature = ((weighted * scores).sum(1, keepdim=True) - expected.square()).mean(2, keepdim=True)
        gain = gain + (right - expected).mean(2, keepdim=True) / (curvature + 1e-6)
    return gain, _losses(gain * scores, labels)

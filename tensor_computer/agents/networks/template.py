"""A program with learnable instructions and weights, as the soft machine runs it: a statement at a time, in batches.

A learnable field is a distribution over its choices, which starts uniform. The effects of the choices' GPU commands
are mixed by their shares, and the program counter is a distribution over a loop's passes and over where it is left.
A crystallized field runs only its choice, and the template then computes what its plan does on the exact machine.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from math import prod
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from tensor_computer.agents.networks.export import affine_of, as_array
from tensor_computer.agents.networks.layers import Word, parse
from tensor_computer.agents.networks.steps import RELU, Loop, Plan, Shape, ShapeError, Shift, Step, checked, offset_of
from tensor_computer.gpu.commands import multiply_adds
from tensor_computer.isa.gpu import GpuOp
from train_harness.errors import UserError

KINDS = ("conv", "same", "pool", "loop")
MATMUL = Step(GpuOp.MATMUL, "head")
FIRST_LEAD, LEAD_GAIN = 4.0, 10.0  # the lead is stored in tens, so that it moves at the weights' learning rate
BRANCH_SLOPE = 2.0

Tensors = dict[str, Tensor]


class Field(nn.Module):
    """A choice among the numbers below `choices`."""

    temperature: Tensor

    def __init__(self, choices: int = 2) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(choices))
        self.register_buffer("temperature", torch.ones(()))
        self.choice: int | None = None

    def crystallize(self) -> None:
        """Commit to the likeliest choice."""
        self.choice = int(self.logits.argmax())

    def at_least(self, number: int = 1) -> Tensor | bool:
        """The share of the choices from this one on."""
        if self.choice is not None:
            return self.choice >= number
        return (self.logits / self.temperature).softmax(0)[number:].sum()

    def drawn(self, like: Tensor) -> Tensor:
        """A draw of 0 or 1 for each element, whose gradient passes straight through to the share of 1."""
        share = torch.ones_like(like) * self.at_least()
        return (torch.rand_like(like) < share) + (share - share.detach())


def _mixed(share: Tensor | bool, kept: Tensor, changed: Callable[[], Tensor]) -> Tensor:
    """Move a value toward a statement's effect by its share. A statement that is surely skipped is not computed."""
    if isinstance(share, bool):
        return changed() if share else kept
    return torch.lerp(kept, changed(), share)


def _kernels(filters: int, channels: int, side: int) -> nn.Parameter:
    return nn.Parameter(
        nn.Conv2d(channels, filters, side, bias=False).weight.data.to(memory_format=torch.channels_last)
    )


class Slot(nn.Module):
    """A statement with learnable fields. `shape` is that of its result."""

    shape: Shape

    def work(self) -> Tensor | int:
        """The multiply-adds that it is expected to take."""
        return 0

    def statements(self, number: int, tensors: Tensors) -> Iterator[Step | Loop]:
        """What it has crystallized to. The weights that those name are added to `tensors`."""
        raise NotImplementedError


class Convolve(Slot):
    """A convolution and its bias, then a ReLU or nothing. The batch norm that it trains with ends up in its weights."""

    def __init__(self, word: Word, shape: Shape) -> None:
        super().__init__()
        self.step = Step(GpuOp.CONV2D, None, word.stride, word.padding)
        self.kernels, self.norm, self.rectify = (
            _kernels(word.size, shape[0], word.kernel),
            nn.BatchNorm2d(word.size),
            Field(),
        )
        self.command, self.shape = checked(self.step, shape, tuple(self.kernels.shape))

    def forward(self, x: Tensor) -> Tensor:
        """From (images, channels, height, width) to a map for each filter."""
        x = self.norm(self.step(x, self.kernels))
        return _mixed(self.rectify.at_least(), x, lambda: RELU(x))

    def work(self) -> int:
        """The convolution's."""
        return multiply_adds(self.command)

    def statements(self, number: int, tensors: Tensors) -> Iterator[Step]:
        """The convolution, its bias and any ReLU."""
        factor, tensors[f"bias{number}"] = affine_of(self.norm)
        tensors[f"weight{number}"] = self.kernels * factor[:, None, None, None]
        yield self.step._replace(operand=f"weight{number}")
        yield Step(GpuOp.ADD, f"bias{number}")
        if self.rectify.choice:
            yield RELU


class Pool(Slot):
    """The maximum or the mean of each window."""

    def __init__(self, word: Word, shape: Shape) -> None:
        super().__init__()
        window, self.average = word.size or min(shape[1:]), Field()
        self.steps = [Step(GpuOp.POOL, stride=window, window=window, average=average) for average in (False, True)]
        self.shape = checked(self.steps[0], shape)[1]

    def forward(self, x: Tensor) -> Tensor:
        """Both poolings, mixed."""
        if self.average.choice is not None:
            return self.steps[self.average.choice](x)
        return _mixed(self.average.at_least(), self.steps[0](x), lambda: self.steps[1](x))

    def statements(self, number: int, tensors: Tensors) -> Iterator[Step]:
        """The chosen pooling."""
        yield self.steps[bool(self.average.choice)]


class Repeat(Slot):
    """A loop that applies one 3 × 3 convolution from 0 to `word.size` times, replacing `x` or adding to it.

    Each pass has a scale and a bias of its own for each channel.
    """

    def __init__(self, word: Word, shape: Shape) -> None:
        super().__init__()
        self.step, self.kernels = Step(GpuOp.CONV2D, padding=1), _kernels(shape[0], shape[0], 3)
        self.norms = nn.ModuleList(nn.BatchNorm2d(shape[0]) for _ in range(word.size))
        self.passes, self.add = Field(word.size + 1), Field()
        self.command, self.shape = checked(self.step, shape, tuple(self.kernels.shape))

    def forward(self, x: Tensor) -> Tensor:
        """Each pass counts by the share of the program counter that is still in the loop."""
        for done, norm in enumerate(self.norms):
            x = _mixed(self.passes.at_least(done + 1), x, partial(self._pass, x, norm))
        return x

    def work(self) -> Tensor | int:
        """The convolution's, for each expected pass."""
        return multiply_adds(self.command) * sum(self.passes.at_least(done + 1) for done in range(len(self.norms)))

    def statements(self, number: int, tensors: Tensors) -> Iterator[Loop]:
        """The loop, unless it has no pass."""
        if not (passes := self.passes.choice):
            return
        weight, scale, bias = (f"{kind}{number}" for kind in ("weight", "scale", "bias"))
        tensors[weight] = self.kernels
        tensors[scale], tensors[bias] = map(torch.stack, zip(*map(affine_of, self.norms[:passes]), strict=True))
        y = "y" if self.add.choice else "x"
        body = [
            self.step._replace(operand=weight, target=y),
            Step(GpuOp.MUL, scale, source=y, target=y, indexed=True),
            Step(GpuOp.ADD, bias, source=y, target=y, indexed=True),
        ]
        if y != "x":
            body.append(Step(GpuOp.ADD, y))
        yield Loop(passes, (*body, RELU))

    def _pass(self, x: Tensor, norm: nn.Module) -> Tensor:
        y = norm(self.step(x, self.kernels))
        return RELU(_mixed(self.add.at_least(), y, lambda: y + x))


class Body(nn.Module):
    """Slots, and then a linear layer that scores the classes. It takes pixels scaled to run from 0 to 1."""

    def __init__(self, words: Sequence[str], shape: Shape, classes: int) -> None:
        super().__init__()
        self.shape, self.slots = shape, list[Slot]()
        for word in words:
            parsed = parse(word, KINDS if self.slots else KINDS[:2])
            try:
                self.slots.append({"pool": Pool, "loop": Repeat}.get(parsed.kind, Convolve)(parsed, shape))
            except ShapeError as error:
                raise UserError(f"The template's {word} cannot be used: {error}.") from None
            shape = self.slots[-1].shape
        if not self.slots:
            raise UserError("The template is empty. Begin it with a convolution, such as conv8x5.")
        self.layers, self.head = nn.Sequential(*self.slots), nn.Linear(prod(shape), classes)

    def forward(self, images: Tensor) -> Tensor:
        """Scores, (images, classes)."""
        return MATMUL(self.layers(images), self.head.weight.T) + self.head.bias

    def work(self) -> Tensor | int:
        """The multiply-adds that it is expected to take."""
        return sum(slot.work() for slot in self.slots) + self.head.weight.numel()

    def plan(self) -> Plan:
        """The crystallized body, as a program that looks once."""
        tensors = {"head": self.head.weight.T, "head_bias": self.head.bias}
        steps = [step for number, slot in enumerate(self.slots) for step in slot.statements(number, tensors)]
        tensors["weight0"] = tensors["weight0"] / 255
        body = [*steps, MATMUL, Step(GpuOp.ADD, "head_bias")]
        return Plan(self.shape, body, {name: as_array(tensor) for name, tensor in tensors.items()})


class Exits(NamedTuple):
    """Where the loop over glances ends for each image."""

    scores: Tensor  # (images, glances, classes): the mean of the glances taken so far
    shares: Tensor  # (images, glances): of the program counter, that leaves after each glance
    glances: Tensor  # (images,): how many it is expected to take


class Glancing(nn.Module):
    """A loop around the body. It may glance at the image under each shift of up to `reach` pixels each way.

    Whether it takes each shift is a field, and a branch leaves once the best class has a learned lead.
    """

    def __init__(self, body: Body, reach: int) -> None:
        super().__init__()
        near = range(-reach, reach + 1)
        self.shifts: list[Shift] = sorted(product(near, near), key=_by_distance)
        self.body, self.takes = body, [Field() for _ in self.shifts[1:]]
        self.fields, self.lead = nn.ModuleList(self.takes), nn.Parameter(torch.tensor(FIRST_LEAD / LEAD_GAIN))

    def forward(self, images: Tensor) -> Tensor:
        """The scores that the loop is expected to end with."""
        scores, shares, _ = self.exits(images)
        return (shares[..., None] * scores).sum(1)

    def exits(self, images: Tensor) -> Exits:
        """Run every glance on every image, and weigh them."""
        offsets = [offset_of(shift, self.body.shape) for shift in self.shifts]
        margin, size = max(offsets), prod(self.body.shape)
        memory = functional.pad(images.flatten(1), (margin, margin))
        moved = torch.stack([memory[:, margin + offset :][:, :size] for offset in offsets], 1)
        scores = self.body(moved.view(-1, *self.body.shape)).unflatten(0, (len(images), -1))
        running = images.new_ones(len(images))
        # Mixed, these fields would settle between their choices, as the weights of an average. So they are drawn.
        taken = torch.stack([running, *(field.drawn(running) for field in self.takes)], 1)
        totals = (taken[..., None] * scores).cumsum(1)
        beyond = lead_of(totals.detach()) - LEAD_GAIN * self.lead
        crystal = all(field.choice is not None for field in self.takes)
        leaving = taken.detach() * ((beyond > 0).float() if crystal else (BRANCH_SLOPE * beyond).sigmoid())
        shares, glances = [], torch.zeros_like(running)
        for glance, share in enumerate(leaving.unbind(1)):
            glances = glances + running * taken[:, glance]
            shares.append(running * share if glance < len(self.takes) else running)
            running = running - shares[-1]
        return Exits(totals / taken.cumsum(1)[..., None], torch.stack(shares, 1), glances)

    def plan(self) -> Plan:
        """The crystallized program."""
        shifts = [shift for shift, field in zip(self.shifts[1:], self.takes, strict=True) if field.choice]
        return replace(self.body.plan(), glances=shifts and [(0, 0), *shifts], lead=LEAD_GAIN * self.lead.item())


def lead_of(scores: Tensor) -> Tensor:
    """How far the best class is ahead of the next."""
    best, second = scores.topk(2).values.unbind(-1)
    return best - second


def fields_of(module: nn.Module) -> list[Field]:
    """Every learnable field in a part of a template."""
    return [part for part in module.modules() if isinstance(part, Field)]


def _by_distance(shift: Shift) -> tuple[int, Shift]:
    """The image itself, then the farthest shifts, which tell most that is new; each is followed by its opposite."""
    y, x = shift
    return -(y * y + x * x) if y or x else -(2**31), max(shift, (-y, -x))

"""The programs that could drive a set of unlabelled tensors, as far as their shapes tell, and their neighbours."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import islice, product
from typing import NamedTuple

from tensor_computer.agents.networks.steps import RELU, Shape, ShapeError, Step, checked
from tensor_computer.isa.gpu import GpuOp

STRIDES, WINDOWS = (1, 2), (2, 3)  # a pool may also take the whole map
PLAIN, RELU_FIRST, RELU_LAST = range(3)
MOST_PATTERNS = 128


class Layer(NamedTuple):
    """A command that takes weights, and those that may follow it."""

    step: Step
    pool: Step | None = None
    bias: str | None = None
    rectify: int = PLAIN  # or a ReLU before the pool, or after it

    def steps(self) -> Iterator[Step]:
        """Its commands, in order."""
        yield self.step
        if self.bias:
            yield Step(GpuOp.ADD, self.bias)
        if self.rectify == RELU_FIRST:
            yield RELU
        if self.pool:
            yield self.pool
        if self.rectify == RELU_LAST:
            yield RELU


class Wiring(NamedTuple):
    """A candidate: how the pixels are prepared, and the layers that follow."""

    layers: tuple[Layer, ...]
    scale: str | None = None
    offset: str | None = None

    @property
    def biases(self) -> set[str]:
        """The names of those that it adds."""
        return {layer.bias for layer in self.layers if layer.bias}

    def steps(self) -> tuple[Step, ...]:
        """Its commands, in order."""
        first = (Step(op, name) for op, name in ((GpuOp.MUL, self.scale), (GpuOp.ADD, self.offset)) if name)
        return *first, *(step for layer in self.layers for step in layer.steps())


class Space:
    """Every way from an image to a score for each class that uses each tensor of weights at most once."""

    def __init__(self, shapes: Mapping[str, Shape], image: Shape, classes: int) -> None:
        self.shapes, self.image, self.classes = shapes, image, classes
        self.matrices = [name for name, shape in shapes.items() if len(shape) > 1]
        self._levels = [None, *self._shaped((1,), image[:1])]
        self._layers, self._can_finish = cache(self._find_layers), cache(self._find_finish)

    def skeletons(self, depth: int) -> Iterator[Wiring]:
        """Each chain of this many layers, with no bias and one kind of pool. Those that start alike come together."""
        for rectify in (RELU_FIRST, PLAIN)[:depth]:
            for chain in self._chains(self.image, [self.matrices] * depth, ()):
                yield Wiring((*(layer._replace(rectify=rectify) for layer in chain[:-1]), chain[-1]))

    def choices(self, depth: int) -> list[Callable[[Wiring], Iterator[Wiring]]]:
        """For each choice in a wiring of this depth, what gives the wirings that differ from one in it alone."""
        changes = (self._rectifiers, self._pools, self._biases, self._weights)
        in_layers = [partial(_in_layer, place, change) for change in changes for place in range(depth)]
        last_bias = partial(_in_layer, depth - 1, self._biases)  # without it, a right chain may look wrong
        return [last_bias, self._geometries, self._preparations, self._patterns, self._offsets, *in_layers]

    def rectified(self, wiring: Wiring) -> Iterator[Wiring]:
        """Where a layer lacks a ReLU, every preparation with ReLUs in any places: either may fail without the other."""
        if any(layer.rectify == PLAIN for layer in wiring.layers[:-1]):
            bare = wiring._replace(layers=tuple(layer._replace(bias=None) for layer in wiring.layers))
            for prepared in self._preparations(bare):
                yield from self._patterns(prepared)

    def _geometries(self, wiring: Wiring) -> Iterator[Wiring]:
        for chain in self._chains(self.image, [[layer.step.operand or ""] for layer in wiring.layers], ()):
            yield wiring._replace(layers=tuple(map(_reshaped, wiring.layers, chain)))

    def _preparations(self, wiring: Wiring) -> Iterator[Wiring]:
        return (wiring._replace(scale=scale, offset=offset) for scale, offset in product(self._levels, repeat=2))

    def _offsets(self, wiring: Wiring) -> Iterator[Wiring]:
        """The input's offset and the first bias together, since a wrong one can make up for the other."""
        for offset in self._levels:
            yield from _in_layer(0, self._biases, wiring._replace(offset=offset))

    def _patterns(self, wiring: Wiring) -> Iterator[Wiring]:
        """ReLUs in any places, with the biases and without: those were chosen to suit the ReLUs as they are."""
        for layers in wiring.layers, tuple(layer._replace(bias=None) for layer in wiring.layers):
            for pattern in islice(product((RELU_FIRST, PLAIN), repeat=len(layers) - 1), MOST_PATTERNS):
                hidden = (layer._replace(rectify=each) for layer, each in zip(layers, pattern, strict=False))
                yield wiring._replace(layers=(*hidden, layers[-1]))

    def _rectifiers(self, layer: Layer) -> Iterator[Layer]:
        after = [RELU_LAST] if layer.pool and layer.pool.average else []  # around a maximum, order changes nothing
        return (layer._replace(rectify=rectify) for rectify in (PLAIN, RELU_FIRST, *after))

    def _pools(self, layer: Layer) -> Iterator[Layer]:
        if layer.pool:
            yield layer._replace(pool=layer.pool._replace(average=not layer.pool.average))

    def _biases(self, layer: Layer) -> Iterator[Layer]:
        outputs = self.shapes[layer.step.operand or ""][layer.step.op == GpuOp.MATMUL]
        return (layer._replace(bias=bias) for bias in (None, *self._shaped((outputs,))))

    def _weights(self, layer: Layer) -> Iterator[Layer]:
        names = self._shaped(self.shapes[layer.step.operand or ""])
        return (layer._replace(step=layer.step._replace(operand=name)) for name in names)

    def _shaped(self, *shapes: Shape) -> list[str]:
        return [name for name, shape in self.shapes.items() if shape in shapes]

    def _chains(
        self, shape: Shape, offered: Sequence[Sequence[str]], chain: tuple[Layer, ...]
    ) -> Iterator[tuple[Layer, ...]]:
        if not offered:
            yield chain
            return
        used = {layer.step.operand for layer in chain}
        for name in offered[0]:
            for layer, result in () if name in used else self._layers(shape, name):
                if self._can_finish(result, len(offered) - 1):
                    yield from self._chains(result, offered[1:], (*chain, layer))

    def _find_finish(self, shape: Shape, depth: int) -> bool:
        if not depth:
            return shape in ((self.classes,), (self.classes, 1, 1))
        return any(
            self._can_finish(result, depth - 1) for name in self.matrices for _, result in self._layers(shape, name)
        )

    def _find_layers(self, shape: Shape, name: str) -> list[tuple[Layer, Shape]]:
        """The ways to apply a tensor to a source of this shape, each with the shape that it leaves."""
        operand, found = self.shapes[name], []
        paddings = sorted({0, operand[-1] // 2})
        convolutions = [Step(GpuOp.CONV2D, name, *geometry) for geometry in product(STRIDES, paddings)]
        for step in convolutions if len(operand) == 4 else [Step(GpuOp.MATMUL, name)]:
            with suppress(ShapeError):
                result = checked(step, shape, operand)[1]
                found.append((Layer(step), result))
                side = min(result[1:], default=0)
                for window in sorted(size for size in {*WINDOWS, side} if 1 < size <= side):
                    pool = Step(GpuOp.POOL, stride=window, window=window, average=window == side)
                    found.append((Layer(step, pool), checked(pool, result)[1]))
        return found


def _in_layer(place: int, change: Callable[[Layer], Iterator[Layer]], wiring: Wiring) -> Iterator[Wiring]:
    layers = wiring.layers
    return (wiring._replace(layers=(*layers[:place], layer, *layers[place + 1 :])) for layer in change(layers[place]))


def _reshaped(layer: Layer, geometry: Layer) -> Layer:
    """A layer's bias, ReLU and kind of pool, with another's stride, padding and window."""
    pool = geometry.pool._replace(average=layer.pool.average) if geometry.pool and layer.pool else geometry.pool
    return layer._replace(step=geometry.step, pool=pool)

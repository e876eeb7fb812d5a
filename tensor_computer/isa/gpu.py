"""The GPU's commands: their format, and the checks that both machines make when one is issued."""

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from math import prod
from typing import Any, NamedTuple

from tensor_computer.isa.faults import DeviceError, Fault
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.semantics import WORD_BYTES

COMMAND_WORDS = 4  # opcode | flags << 8, source, target, params
MAX_PENDING = 4096
FREE_WORDS = 2**16  # the memory beyond a program's tensors, unless a size is given
MAX_UNFOLDED_WORDS = 2**28  # a convolution may lay out every patch of its input at once

RAW, BYTES = 1, 2  # flags of LOAD and STORE
AVERAGE = 1  # flag of POOL


class GpuOp(IntEnum):
    """What a command does."""

    NOP = 0x00
    LOAD = 0x01
    STORE = 0x02
    MATMUL = 0x10
    CONV2D = 0x11
    POOL = 0x12
    ADD = 0x20
    MUL = 0x21
    RELU = 0x22
    REDUCE_SUM = 0x30
    REDUCE_MAX = 0x31
    REDUCE_MIN = 0x32
    INVOKE = 0x40


FLAGS = {GpuOp.LOAD: (0, RAW, BYTES), GpuOp.STORE: (0, RAW, BYTES), GpuOp.POOL: (0, AVERAGE)}
# For these, `params` is the address of a block of this many words.
BLOCK_WORDS = {GpuOp.MATMUL: 4, GpuOp.CONV2D: 9, GpuOp.POOL: 5, GpuOp.ADD: 3, GpuOp.MUL: 3}


class Span(NamedTuple):
    """A tensor in GPU memory, row by row. Its start counts words."""

    start: int
    shape: tuple[int, ...]

    @property
    def cells(self) -> slice:
        """Where it lies."""
        return slice(self.start, self.start + prod(self.shape))


class Network(NamedTuple):
    """A frozen `nn.Module` that INVOKE calls, and the shapes of what it takes and gives."""

    module: Any
    input_shape: tuple[int, ...]
    output_shape: tuple[int, ...]


class Command(NamedTuple):
    """A command that has been checked. LOAD has no input and STORE no output: `block` is their side on the bus."""

    op: GpuOp
    flags: int = 0
    inputs: tuple[Span, ...] = ()
    output: Span | None = None
    block: Region = Region(0, 0)
    stride: int = 1
    padding: int = 0
    window: int = 1
    network: Network | None = None


def place_tensors(tensors: Mapping[str, Any]) -> dict[str, Span]:
    """Where a program's tensors lie in GPU memory: end to end from word 0, in the order of their names."""
    spans, start = {}, 0
    for name in sorted(tensors):
        spans[name] = Span(start, tuple(tensors[name].shape))
        start = spans[name].cells.stop
    return spans


def decode(
    words: Sequence[int],
    read_words: Callable[[int, int], Sequence[int]],
    memory_words: int,
    networks: Sequence[Network] = (),
) -> Command:
    """The command in four unsigned words. `read_words(address, count)` fetches its parameter block."""
    head, source, target, params = words
    code, flags = head & 0xFF, head >> 8
    if code not in GpuOp._value2member_map_:
        raise DeviceError(Fault.BAD_GPU_COMMAND, f" (opcode {code:#x})")
    op = GpuOp(code)
    if flags not in FLAGS.get(op, (0,)):
        raise DeviceError(Fault.BAD_GPU_COMMAND, f" ({op.name} with flags {flags:#x})")
    if op == GpuOp.INVOKE:
        if params >= len(networks):
            raise DeviceError(Fault.BAD_GPU_COMMAND, f" (INVOKE of network {params}; {len(networks)} attached)")
        network = networks[params]
        inputs, output = (Span(source, network.input_shape),), Span(target, network.output_shape)
        command = Command(op, flags, inputs, output, network=network)
    else:
        sizes = read_words(params, BLOCK_WORDS[op]) if op in BLOCK_WORDS else (params,)
        command = _shaped(op, flags, source, target, sizes)
    for span in filter(None, (*command.inputs, command.output)):
        if span.cells.stop > memory_words:
            reach = f"{op.name} reaches word {span.cells.stop:,}; the memory has {memory_words:,}"
            raise DeviceError(Fault.BAD_GPU_SHAPE, f" ({reach})")
    return command


def _shaped(op: GpuOp, flags: int, source: int, target: int, sizes: Sequence[int]) -> Command:
    def require(condition: object) -> None:
        if not condition:
            raise DeviceError(Fault.BAD_GPU_SHAPE, f" ({op.name} with {', '.join(map(str, sizes))})")

    n, element_bytes = sizes[0], 1 if flags == BYTES else WORD_BYTES
    match op:
        case GpuOp.NOP:
            return Command(op)
        case GpuOp.LOAD:
            return Command(op, flags, (), Span(target, (n,)), Region(source, n * element_bytes))
        case GpuOp.STORE:
            return Command(op, flags, (Span(source, (n,)),), None, Region(target, n * element_bytes))
        case GpuOp.MATMUL:
            second, m, n, k = sizes
            require(m and n and k)
            return Command(op, flags, (Span(source, (m, k)), Span(second, (k, n))), Span(target, (m, n)))
        case GpuOp.CONV2D:
            kernels, channels, height, width, filters, rows, columns, stride, padding = sizes
            require(all(sizes[1:-1]) and padding < max(rows, columns) and stride <= max(height, width))
            down, across = _fits(height + 2 * padding, rows, stride), _fits(width + 2 * padding, columns, stride)
            require(0 < down * across * channels * rows * columns <= MAX_UNFOLDED_WORDS)
            inputs = Span(source, (channels, height, width)), Span(kernels, (filters, channels, rows, columns))
            return Command(op, flags, inputs, Span(target, (filters, down, across)), stride=stride, padding=padding)
        case GpuOp.POOL:
            channels, height, width, window, stride = sizes
            require(all(sizes) and window <= min(height, width) and stride <= max(height, width))
            output = Span(target, (channels, _fits(height, window, stride), _fits(width, window, stride)))
            return Command(op, flags, (Span(source, (channels, height, width)),), output, stride=stride, window=window)
        case GpuOp.ADD | GpuOp.MUL:
            second, n, m = sizes
            require(n and m and n % m == 0)
            return Command(op, flags, (Span(source, (m, n // m)), Span(second, (m, 1))), Span(target, (m, n // m)))
        case _:
            require(n)
            return Command(op, flags, (Span(source, (n,)),), Span(target, (n,) if op == GpuOp.RELU else ()))


def _fits(length: int, window: int, stride: int) -> int:
    """How many places a window takes along a length."""
    return max(0, (length - window) // stride + 1)

"""The whole program around a learned gate: it measures each frame on the GPU, and invokes the encoder if told to."""

from itertools import accumulate
from math import prod
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from tensor_computer.agents.control.encoding import Actions, Encoding, Part
from tensor_computer.agents.control.ports import play_on_machine
from tensor_computer.agents.control.programs import ACTION_PORT
from tensor_computer.agents.looking.encoder import Encoder, Head
from tensor_computer.agents.looking.gate import LABELS, pooling_window
from tensor_computer.gpu.device import Gpu
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.gpu import GpuOp, Network, place_tensors
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import INT_MAX, WORD_BYTES

WEIGHTS = "program.safetensors"

# In GPU memory a frame is followed by its coarse copy, and then by that pair's differences from the two references.
SOURCE = """\
.array "frame"
.tensors "{weights}"
.workspace {workspace}

    RAM_STORE R0, #load+4
watch:
    GPU_CMD #load
    GPU_CMD #coarsen
    GPU_CMD #change
    GPU_CMD #departure
    GPU_CMD #square
    GPU_CMD #average
    GPU_CMD #fetch
    GPU_CMD #keep
    GPU_SYNC
    MOV R0, #observation
    CALL policy              ; the learned part
    CMP R0, #0
    JEQ answer
    GPU_CMD #encode
    GPU_CMD #classify
    GPU_CMD #shift
    GPU_CMD #rank
    GPU_CMD #remember
    GPU_SYNC
    MOV R1, #0
    RAM_STORE R1, #age
    MOV R2, #0
best:
    RAM_LOAD R3, R1, #scores
    RAM_LOAD R4, R2, #scores
    CMP R4, R3
    CMOV_N R2, R1
    ADD R1, R1, #4
    CMP R1, #{score_bytes}
    JLT best
    SHR R2, R2, #2
    RAM_STORE R2, #class
answer:
    RAM_LOAD R1, #age
    ADD R1, R1, #1
    RAM_STORE R1, #age
    RAM_LOAD R0, #class
    IO_WRITE R0, #{port}          ; and the next frame arrives
    JMP watch

{policy}

.data
observation:   .word 0, 0, 0, 0, 0, 0
age:           .word 0
memory:        .word 0
class:         .word 0
scores:        .zero {score_bytes}
load:          .word {LOAD}, 0, {frame}, {size}
coarsen:       .word {POOL}, {frame}, {coarse}, windows
windows:       .word {channels}, {height}, {width}, {window}, {window}
change:        .word {ADD}, {frame}, {change}, from_previous
from_previous: .word {previous}, {pair}, {pair}
departure:     .word {ADD}, {frame}, {departure}, from_looked
from_looked:   .word {looked}, {pair}, {pair}
square:        .word {MUL}, {frame}, {squares}, by_itself
by_itself:     .word {frame}, {triple}, {triple}
average:       .word {MATMUL}, {squares}, {means}, by_scale
by_scale:      .word {shares}, 3, 2, {pair}
fetch:         .word {STORE}, {means}, observation, 6
keep:          .word {MUL}, {frame}, {previous}, negated
remember:      .word {MUL}, {frame}, {looked}, negated
negated:       .word {minus}, {pair}, 1
encode:        .word {INVOKE}, {frame}, {features}, 0
classify:      .word {MATMUL}, {features}, {sums}, by_head
by_head:       .word {head}, 1, {classes}, {depth}
shift:         .word {ADD}, {sums}, {sums}, by_bias
by_bias:       .word {bias}, {classes}, {classes}
rank:          .word {STORE}, {sums}, scores, {classes}
"""


class Watcher:
    """`policy` is the assembly of the gate's function. The program writes a class to the port for every frame."""

    def __init__(self, policy: str, shape: tuple[int, ...], head: Head) -> None:
        (channels, height, width), window, (depth, classes) = shape, pooling_window(shape), head.weights.shape
        size, coarse = prod(shape), channels * (height // window) * (width // window)
        pair = size + coarse
        shares = np.repeat(np.diag(np.array([1 / size, 1 / coarse], np.float32)), [size, coarse], axis=0)
        self.tensors = {"head": head.weights, "bias": head.bias, "shares": shares, "minus": -np.ones(1, np.float32)}
        places = {name: span.start for name, span in place_tensors(self.tensors).items()}
        words = {"frame": size, "coarse": coarse, **dict.fromkeys(("change", "departure", "previous", "looked"), pair)}
        words |= {"squares": 3 * pair, "means": len(LABELS), "features": depth, "sums": classes}
        places |= zip(
            words, accumulate(words.values(), initial=sum(t.size for t in self.tensors.values())), strict=False
        )
        routine = "\n".join(line for line in policy.splitlines() if not line.startswith(".")).replace("HALT", "RET")
        sizes = {"channels": channels, "height": height, "width": width, "window": window, "size": size, "pair": pair}
        sizes |= {"triple": 3 * pair, "depth": depth, "classes": classes, "score_bytes": WORD_BYTES * classes}
        fields: dict[str, Any] = places | sizes | {op.name: f"{op.value:#x}" for op in GpuOp}
        self.assembly = SOURCE.format(
            weights=WEIGHTS, workspace=sum(words.values()), port=ACTION_PORT, policy=routine, **fields
        )
        self.program: Program = assemble(self.assembly, read_tensors=lambda _: self.tensors)


def watch(
    program: Program, encoder: Encoder, frames: NDArray[np.uint8], device: str | torch.device = "cpu"
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Run a watcher's program on (frames, channels, height, width). Gives its answers, and where it looked."""
    gpu = Gpu(device=device, networks=[Network(encoder, frames.shape[1:], (encoder.width,))])
    camera = _Camera(frames, gpu)
    encoding = Encoding((Part(frames.shape[1:]),), Actions((0,), (INT_MAX,)))
    play_on_machine(program, camera, encoding, 0, devices=[gpu])
    return np.array(camera.answers), np.diff(camera.invocations, prepend=0) > 0


class _Camera:
    """Shows frames, as an environment would, and notes each answer and the GPU's count of calls by then."""

    def __init__(self, frames: NDArray[np.uint8], gpu: Gpu) -> None:
        self.frames, self.gpu = frames, gpu
        self.answers: list[int] = []
        self.invocations: list[int] = []

    def reset(self, seed: int) -> tuple[NDArray[np.uint8], None]:
        return self.frames[0], None

    def step(self, answer: int) -> tuple[NDArray[np.uint8], float, bool, bool, None]:
        self.answers.append(answer)
        self.invocations.append(self.gpu.counters["gpu/invocations"])
        shown = len(self.answers)
        return self.frames[shown % len(self.frames)], 0.0, shown == len(self.frames), False, None

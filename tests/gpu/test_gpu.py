"""Each command, issued by a program, against NumPy."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.lib.stride_tricks import sliding_window_view

from tensor_computer.discrete.computer import Computer
from tensor_computer.discrete.devices.arbiter import Arbiter
from tensor_computer.gpu.device import Gpu
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.devices import GPU_MEMORY_START, GPU_QUEUE, Register
from tensor_computer.isa.faults import MachineFaultError
from tensor_computer.isa.gpu import AVERAGE, BYTES, RAW, GpuOp, Network
from train_harness.errors import UserError

WORDS, B, OUT, SCRATCH = 2000, 500, 1000, 0x20000
VALUES = np.random.default_rng(0).integers(-9, 10, OUT).astype(np.float32)
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def computer_for(commands, gpu, values=VALUES, ending="GPU_SYNC", others=()):
    """A command is (op, flags, source, target, params), and a list as params is a block."""
    code, data = [], []
    for number, (op, flags, source, target, params) in enumerate(commands):
        code.append(f"GPU_CMD #c{number}")
        block = f"b{number}\nb{number}: .word {str(params)[1:-1]}" if isinstance(params, list) else params
        data.append(f"c{number}: .word {op | flags << 8}, {source}, {target}, {block}")
    program = assemble("\n".join([".scratch 64", *code, ending, ".data", *data]))
    return Computer(replace(program, tensors={"values": values}), devices=[gpu, *others])


def at(start, *shape):
    return VALUES[start : start + np.prod(shape)].reshape(shape)


def windows(image, rows, columns, stride):
    return sliding_window_view(image, (rows, columns), (1, 2))[:, ::stride, ::stride]


PADDED = np.pad(at(0, 2, 6, 7), [(0, 0), (1, 1), (1, 1)])
RESULTS = [
    (GpuOp.MATMUL, 0, [B, 3, 4, 5], at(0, 3, 5) @ at(B, 5, 4)),
    (
        GpuOp.CONV2D,
        0,
        [B, 2, 6, 7, 4, 3, 2, 2, 1],
        np.einsum("cyxij,fcij->fyx", windows(PADDED, 3, 2, 2), at(B, 4, 2, 3, 2)),
    ),
    (GpuOp.POOL, 0, [2, 5, 7, 3, 2], windows(at(0, 2, 5, 7), 3, 3, 2).max((3, 4))),
    (GpuOp.POOL, AVERAGE, [2, 5, 7, 2, 1], windows(at(0, 2, 5, 7), 2, 2, 1).mean((3, 4))),
    (GpuOp.ADD, 0, [B, 12, 12], at(0, 12) + at(B, 12)),
    (GpuOp.ADD, 0, [B, 12, 3], at(0, 12) + at(B, 3).repeat(4)),
    (GpuOp.MUL, 0, [B, 12, 1], at(0, 12) * VALUES[B]),
    (GpuOp.RELU, 0, 12, at(0, 12).clip(0)),
    (GpuOp.REDUCE_SUM, 0, 12, at(0, 12).sum()),
    (GpuOp.REDUCE_MAX, 0, 12, at(0, 12).max()),
    (GpuOp.REDUCE_MIN, 0, 12, at(0, 12).min()),
    (GpuOp.NOP, 0, 0, np.zeros(0)),
]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("target", [OUT, 1])
@pytest.mark.parametrize(("op", "flags", "params", "result"), RESULTS)
def test_a_command_writes_its_result_and_nothing_else(op, flags, params, result, target, device):
    gpu = Gpu(WORDS, device)
    computer_for([(op, flags, 0, target, params)], gpu).run()
    expected = np.pad(VALUES, (0, WORDS - OUT))
    expected[target : target + result.size] = result.ravel()
    assert gpu.memory.tolist() == expected.tolist()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("flags", "stored"),
    [
        (0, np.array([2, -2, 4, 2**31 - 1, -(2**31), 0, 300], np.int32)),
        (BYTES, np.array([2, 0, 4, 255, 0, 0, 255], np.uint8)),
        (RAW, None),
    ],
)
def test_store_rounds_and_saturates_and_load_reads_it_back(flags, stored, device):
    floats, gpu = np.array([2.5, -1.5, 3.5, 3e9, -np.inf, np.nan, 300.2], np.float32), Gpu(WORDS, device)
    stored = floats if stored is None else stored
    computer = computer_for([(GpuOp.STORE, flags, 0, SCRATCH, 7), (GpuOp.LOAD, flags, SCRATCH, 7, 7)], gpu, floats)
    computer.run()
    assert computer.bus.read(SCRATCH, 64) == stored.tobytes().ljust(64, b"\0")
    assert computer.bus.read(GPU_MEMORY_START + 28, 28) == stored.astype(np.float32).tobytes()


def test_results_appear_at_sync_which_waits_for_the_bus():
    look = f"RAM_LOAD R{{}}, #{SCRATCH}\nRAM_LOAD R{{}}, #{Register.GPU_PENDING}\n"
    ending = look.format(0, 1) + "GPU_SYNC\n" + look.format(2, 3)
    computer = computer_for([(GpuOp.STORE, 0, 0, SCRATCH, 16)], Gpu(), np.array([7]), ending, [Arbiter()])
    computer.run()
    assert computer.registers[:4].tolist() == [0, 1, 7, 0]
    assert [computer.counters[f"bus/{name}"] for name in ("gpu_words", "gpu_stalls", "cycles")] == [16, 2, 20]


def test_the_processor_reaches_raw_memory_and_the_second_operand_adds_to_params():
    ending = f"MOV R1, #0x40400000\nRAM_STORE R1, #{GPU_MEMORY_START + 4}\nMOV R1, #c0\nGPU_CMD R1, #2\nGPU_SYNC"
    gpu = Gpu()
    computer_for([(GpuOp.REDUCE_SUM, 0, 0, 9, 1)], gpu, np.ones(5), ending).run()
    assert gpu.memory[9] == 5


def test_the_queue_is_submitted_whole_or_not_at_all():
    gpu = Gpu(WORDS)
    computer = computer_for([], gpu, np.array([-1, 2]), f"RAM_STORE R0, #{Register.GPU_SUBMIT}\nGPU_SYNC")
    slots = [[GpuOp.RELU, 0, 2, 2], [GpuOp.REDUCE_SUM, 2, 4, 2], [0xFF, 0, 0, 0]]
    computer.bus.write(GPU_QUEUE.start, np.array(slots, np.int32).tobytes())
    for count, message in ((3, "bad GPU command"), (4097, "GPU busy"), (-1, "GPU busy")):
        computer.registers[0] = count
        with pytest.raises(MachineFaultError, match=message):
            computer.run()
    computer.registers[0] = 2
    computer.run()
    assert (gpu.memory[:5].tolist(), computer.counters["gpu/commands"]) == ([-1, 2, 0, 2, 2], 2)


@pytest.mark.parametrize("device", DEVICES)
def test_invoke_calls_a_frozen_network(device):
    linear = torch.nn.Linear(3, 2)
    expected = at(0, 2, 3).clip(0) @ linear.weight.detach().numpy().T + linear.bias.detach().numpy()
    module = torch.nn.Sequential(torch.nn.ReLU(inplace=True), torch.nn.Dropout(), linear)
    gpu = Gpu(WORDS, device, [Network(module, (2, 3), (2, 2)), Network(module, (3,), (5,))])
    computer_for([(GpuOp.INVOKE, 0, 0, OUT, 0)], gpu).run()
    assert gpu.memory[: OUT + 4].tolist() == pytest.approx([*VALUES, *expected.ravel()], abs=1e-5)
    assert (gpu.counters["gpu/invocations"], gpu.memory.requires_grad) == (1, False)
    with pytest.raises(UserError, match=r"gave \(2,\)"):
        computer_for([(GpuOp.INVOKE, 0, 0, OUT, 1)], gpu).run()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ((0x03, 0, 0, 0, 1), "bad GPU command"),
        ((GpuOp.RELU, 1, 0, 0, 1), "bad GPU command"),
        ((GpuOp.NOP, 0x100, 0, 0, 1), "bad GPU command"),
        ((GpuOp.INVOKE, 0, 0, 0, 0), "bad GPU command"),
        ((GpuOp.RELU, 0, 0, WORDS - 1, 2), "bad GPU shape"),
        ((GpuOp.REDUCE_MAX, 0, 0, 0, 0), "bad GPU shape"),
        ((GpuOp.REDUCE_SUM, 0, 0, WORDS, 1), "bad GPU shape"),
        ((GpuOp.MATMUL, 0, 0, 0, [0, -1, -1, -1]), "bad GPU shape"),
        ((GpuOp.CONV2D, 0, 0, 0, [0, 1, 2, 2, 1, 3, 3, 1, 0]), "bad GPU shape"),
        ((GpuOp.CONV2D, 0, 0, 0, [0, 1, 4, 4, 1, 3, 3, 0, 0]), "bad GPU shape"),
        ((GpuOp.POOL, 0, 0, 0, [1, 4, 4, 2, -1]), "bad GPU shape"),
        ((GpuOp.ADD, 0, 0, 0, [0, 5, 2]), "bad GPU shape"),
        ((GpuOp.STORE, 0, 0, SCRATCH, 17), "DMA out of range"),
        ((GpuOp.LOAD, 0, SCRATCH + 1, 0, 1), "DMA out of range"),
        ((GpuOp.MATMUL, 0, 0, 0, 0), "bad address"),
        ((GpuOp.MATMUL, 0, 0, 0, SCRATCH + 2), "unaligned address"),
    ],
)
def test_a_bad_command_faults_as_it_is_issued(command, message):
    computer = computer_for([command], Gpu(WORDS))
    with pytest.raises(MachineFaultError, match=f"PC 0: {message}"):
        computer.run()
    assert computer.bus.load(Register.GPU_PENDING, 4) == 0


def test_tensors_lie_in_the_order_of_their_names_and_must_fit():
    program, gpu = replace(assemble(""), tensors={"b": np.array([[1, 2]]), "a": np.array(3.0)}), Gpu()
    Computer(program, devices=[gpu])
    assert (gpu.memory[:4].tolist(), len(gpu.memory)) == ([3, 1, 2, 0], 3 + 2**16)
    with pytest.raises(UserError, match="take 3 words"):
        Computer(program, devices=[Gpu(2)])

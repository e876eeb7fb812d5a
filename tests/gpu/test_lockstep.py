"""Runs in lockstep, against a computer for each."""

from dataclasses import replace

import numpy as np
import pytest

from tensor_computer.discrete.computer import Computer
from tensor_computer.gpu import lockstep, replay
from tensor_computer.gpu.device import Gpu
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.devices import GPU_MEMORY_START
from tensor_computer.isa.faults import MachineFaultError
from tensor_computer.isa.gpu import GpuOp

ARRAYS = np.random.default_rng(0).integers(-3, 4, (12, 16), dtype=np.int32)
WORDS = 48


def random_program(seed, between=""):
    """Commands on overlapping spans, of which each run skips those that its own data tells it to."""
    random, code, data = np.random.default_rng(seed), [], []
    for number in range(40):
        source, target, second = random.choice([0, 16, 20, 32], 3)
        op, block = [
            (GpuOp.MATMUL, [second, 2, 2, 2]),
            (GpuOp.CONV2D, [second, 1, 4, 4, 1, 2, 2, 1, 0]),
            (GpuOp.POOL, [1, 4, 4, 2, 2]),
            (GpuOp.ADD, [second, 16, 4]),
            (GpuOp.MUL, [second, 16, 16]),
            *((op, None) for op in (GpuOp.RELU, GpuOp.REDUCE_SUM, GpuOp.REDUCE_MIN, GpuOp.NOP)),
        ][random.integers(9)]
        skip = f"RAM_LOAD R2, R0, #{4 * (number % 16)}\nCMP R2, #2\nJGT s{number}\n" * (number % 13 == 0)
        code.append(f"{skip}GPU_CMD #c{number}\ns{number}:")
        params = f"b{number}\nb{number}: .word {', '.join(map(str, block))}" if block else 16
        data.append(f"c{number}: .word {op}, {source}, {target}, {params}")
    start = [f".scratch {4 * WORDS}", "RAM_STORE R0, #load+4", "GPU_CMD #load"]
    end = ["GPU_CMD #store", "GPU_SYNC", between, "RAM_LOAD R0, R0, #4", "GPU_CMD #load"]
    data += ["load: .word 1, 0, 16, 16", f"store: .word 0x102, 0, 0x20000, {WORDS}"]
    program = assemble("\n".join([*start, *code, *end, ".data", *data]))
    return replace(program, tensors={"weights": random.uniform(-0.7, 0.7, 16).astype(np.float32)})


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("between", ["", f"RAM_LOAD R3, #{GPU_MEMORY_START}"], ids=["together", "alone"])
@pytest.mark.parametrize("seed", range(4))
def test_each_run_leaves_what_a_computer_would(seed, between, device, monkeypatch):
    monkeypatch.setattr(lockstep, "MOST_AT_ONCE", 7)
    if not between:
        monkeypatch.setattr(lockstep, "Computer", None)
    program = random_program(seed, between)
    outcomes = lockstep.Lockstep(program, device).run(ARRAYS)
    for array, result, scratch, steps, products in zip(ARRAYS, *outcomes, strict=True):
        computer = Computer(program, [array], [gpu := Gpu()])
        assert (result, steps, products) == (*computer.run()[::2], gpu.multiply_adds)
        wanted = np.frombuffer(computer.bus.read(*computer.layout.scratch), np.float32)
        assert scratch.view(np.float32) == pytest.approx(wanted, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("between", ["", f"RAM_LOAD R3, #{GPU_MEMORY_START}"], ids=["replayed", "alone"])
@pytest.mark.parametrize("seed", range(4))
def test_a_replayed_run_owes_nothing_to_those_before_it(seed, between, device, monkeypatch):
    if not between:
        monkeypatch.setattr(replay, "Computer", None)
    scratch_summed = [f"RAM_LOAD R4, #{0x20000 + 4 * word}\nADD R5, R5, R4" for word in range(WORDS)]
    program = random_program(seed, "\n".join([between, *scratch_summed, "RAM_STORE R5, R0, #4"]))
    wanted = [Computer(program, [array], [Gpu(device=device)]).run().result for array in ARRAYS]
    assert len({*wanted}) > 1
    assert [*map(replay.Replay(program, 16, device), ARRAYS)] == wanted


@pytest.mark.parametrize(
    ("between", "message"),
    [
        ("RAM_LOAD R2, R0\nDIV R2, R2, R2", "division by zero"),
        ("MOV R2, #9\nGPU_CMD #load, R2", "DMA out of range"),
        ("GPU_CMD #8", "bad address"),
    ],
)
def test_a_fault_in_any_run_is_reported(between, message):
    with pytest.raises(MachineFaultError, match=message):
        lockstep.Lockstep(random_program(0, between)).run(ARRAYS * (np.arange(12) != 5)[:, None])

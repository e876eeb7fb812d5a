"""The soft machine away from one-hot: its gradients, its batches, its narrow words and its refusals."""

import itertools

import pytest
import torch

from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.devices import NTM_START, Port, Register
from tensor_computer.isa.faults import StepLimitError
from tensor_computer.isa.gpu import Network
from tensor_computer.isa.opcodes import Op
from tensor_computer.soft import arithmetic
from tensor_computer.soft.bits import from_bits, match, to_bits
from tensor_computer.soft.code import Code, Selectors, encode
from tensor_computer.soft.devices.arbiter import Arbiter
from tensor_computer.soft.devices.cache import Cache
from tensor_computer.soft.devices.disk import Disk
from tensor_computer.soft.devices.dma import Dma
from tensor_computer.soft.devices.gpu import Gpu
from tensor_computer.soft.devices.ntm import Ntm
from tensor_computer.soft.devices.paging import Paging
from tensor_computer.soft.devices.rings import Peripheral, Timer
from tensor_computer.soft.devices.screen import Screen
from tensor_computer.soft.devices.system import System
from tensor_computer.soft.gates import Lukasiewicz, Minimum, Product
from tensor_computer.soft.machine import SoftMachine, run
from train_harness.errors import UserError

SUM = assemble("""
    .stack 16
    loop: SUB R1, R1, 1
    JLT done
    CALL take
    JMP loop
    take: SHL R3, R1, 2
    RAM_LOAD R3, R0, R3
    ADD R2, R2, R3
    RET
    done: MOV R0, R2
""")


def check_gradients(machine, program, inputs, steps, ops=None, temperature=0.2):
    selectors = Selectors(encode(program.code, machine.width, ops)).double()
    state, names = machine.double().start(program, inputs), [name for name, _ in selectors.named_parameters()]

    def everything(*logits):
        code = torch.func.functional_call(selectors, dict(zip(names, logits, strict=True)), temperature)
        last = machine(code, state, steps)
        parts = (last.registers, last.flags, last.pc, last.faults, *last.regions, *last.counters.values())
        return torch.cat([part.flatten() for part in parts])

    assert all(
        slope.any()
        for slope in torch.autograd.grad(everything(*selectors.parameters()).square().sum(), [*selectors.parameters()])
    )
    assert torch.autograd.gradcheck(everything, tuple(selectors.parameters()), fast_mode=True)


def test_gradients_with_every_operation_on_offer():
    check_gradients(SoftMachine(8), SUM, [([3, -1],), ([4],)], 7, tuple(Op))


def test_gradients_through_devices():
    writes = [(Register.NTM_KEY, "R1"), (Register.NTM_ADD, "R1"), (Register.DMA_SOURCE, "R0")]
    writes += [(Register.DMA_TARGET, "R2"), (Register.DMA_COUNT, "R1")]
    source = [".stack 8", f"MOV R2, {NTM_START}", *(f"RAM_STORE {value}, {at:d}" for at, value in writes)]
    source += ["IO_WRITE R1, 0", "IO_READ R3, 2", "RAM_LOAD R4, R0", "RAM_LOAD R0, R2"]
    devices = [Ntm(4, temperature=1), Dma(2), Cache(2, 2), Arbiter(), Peripheral(Port.KEYBOARD, 2), Timer(2, 2)]
    check_gradients(SoftMachine(bus=System(devices)), assemble("\n".join(source)), [([5, 6],)], 10, temperature=0.1)


def test_the_adder_gives_each_bits_exact_probability():
    a, b = torch.rand(2, 4, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    words = to_bits(range(16), 4).double()
    expected = sum(match(a, words)[x] * match(b, words)[y] * words[(x + y) % 16] for x in range(16) for y in range(16))
    torch.testing.assert_close(arithmetic.add(Product(), a, b).word, expected)


@pytest.mark.parametrize("gates", [Product(), Minimum(), Lukasiewicz()], ids=lambda gates: type(gates).__name__)
def test_any_gates_compute_exactly_on_every_pair_of_narrow_words(gates):
    pairs = [pair for pair in itertools.product(range(-8, 8), repeat=2) if pair[1]]
    for op, meaning in {"SUB": int.__sub__, "MUL": int.__mul__, "DIV": lambda a, b: int(a / b)}.items():
        program, machine = assemble(f"{op} R0, R0, R1"), SoftMachine(4, gates)
        state = machine(encode(program.code, 4), machine.start(program, pairs))
        assert from_bits(state.result).tolist() == [(meaning(*pair) + 8) % 16 - 8 for pair in pairs]


def test_a_batch_of_programs_runs_on_a_batch_of_inputs():
    other, machine = [line._replace(op=Op.SUB) if line.op == Op.ADD else line for line in SUM.code], SoftMachine()
    ops = encode(SUM.code).ops
    codes = [encode(code, ops=ops) for code in (SUM.code, other)]
    both = Code(ops, *(torch.stack(pair)[:, None] for pair in zip(codes[0][1:], codes[1][1:], strict=True)))
    state = machine(both, machine.start(SUM, [([3, 4, 5],), ([],), ([-9],)]), 40)
    assert from_bits(state.result).tolist() == [[12, 0, -9], [-12, 0, 9]]
    assert state.halted.all()


def test_a_cold_program_gives_the_exact_result():
    assert run(SUM, [3, 4, 5]) == run(SUM, [3, 4, 5], temperature=0.02) == (12, [[3, 4, 5]], 27, 0)


def test_a_fault_ends_a_run_unless_it_is_skipped():
    program = assemble(".scratch 5000\nMOV R1, 7\nRAM_STORE R1, 0x21000\nRAM_LOAD R0, 0x21000")
    with pytest.raises(UserError, match="raise `mapped`"):
        run(program)
    assert run(program, skip_faults=True).faults == 2
    assert run(program, mapped=5000).result == 7


def test_the_gpus_networks_follow_the_machine_and_stay_frozen():
    layer = torch.nn.Linear(1, 1)
    SoftMachine(bus=System([Gpu(networks=[Network(layer, (1,), (1,))])])).double().train()
    assert (layer.weight.dtype, layer.weight.requires_grad, layer.training) == (torch.float64, False, False)


def test_inputs_may_be_a_tensor():
    state = SoftMachine().start(SUM, torch.tensor([[[1, 2]], [[3, -4]]]))
    assert from_bits(state.arrays[0]).tolist() == [[1, 2], [3, -4]]


def test_an_endless_program_is_stopped():
    with pytest.raises(StepLimitError):
        run(assemble("again: JMP again"), max_steps=20)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: SoftMachine(7), "multiple of 4"),
        (lambda: SoftMachine(8).start(SUM, [([0] * 100,)]), "8-bit words reach"),
        (lambda: SoftMachine().start(SUM, [([1],), (1,)]), "same places"),
        (lambda: SoftMachine(8, bus=System([Dma()])).start(SUM, [([1],)]), "32-bit words"),
        (lambda: SoftMachine().start(SUM, [1, 2]), "one run's arguments"),
        (lambda: SoftMachine(8)(encode(SUM.code), SoftMachine(8).start(SUM, [([1],)])), "Give `encode` the width"),
        (lambda: SoftMachine()(encode(SUM.code[:1]), SoftMachine().start(SUM, [([1],)])), "has 1 instructions"),
        (lambda: Selectors(encode(SUM.code))(0), "above 0"),
        (lambda: System([Dma(), Dma()]), "attached twice"),
        (lambda: Cache(6, 2), "power of two"),
    ],
)
def test_what_cannot_run_is_refused(attempt, message):
    with pytest.raises(UserError, match=message):
        attempt()


@pytest.mark.gpu
def test_the_machine_runs_on_cuda():
    assert run(SUM, [3, 4, 5], machine=SoftMachine(bus=System([Cache(), Arbiter()])).cuda()).result == 12


def test_rounding_errors_do_not_grow_in_long_division():
    words = torch.rand(2, 512, 32, generator=torch.Generator().manual_seed(0)).mul(40).sub(20).sigmoid()
    for part in arithmetic.divide(Product(), *(words * (1 + 2e-7) - 1e-7)):
        assert (part - 0.5).abs().max() < 0.501


def test_every_tensor_follows_the_machine_to_another_device():
    """The meta device holds no values, but refuses to mix with the CPU as CUDA does."""
    devices = [Ntm(4), Dma(2), Cache(2, 2, torch.zeros(2)), Arbiter(), Paging(2), Disk([0]), Screen(1, 1), Timer(2, 2)]
    machine = SoftMachine(bus=System([*devices, Peripheral(Port.KEYBOARD, 2)])).to("meta")
    ops = (*encode(SUM.code).ops, Op.MUL, Op.RAM_STORE, Op.IO_READ, Op.IO_WRITE)
    assert machine(encode(SUM.code, ops=ops).to("meta"), machine.start(SUM, [([1],)])).result.is_meta


@pytest.mark.parametrize("compiled", [False, True])
def test_start_takes_soft_bits_and_passes_gradients_to_them(compiled):
    machine, program = SoftMachine(8, compiled=compiled), assemble("RAM_LOAD R0, R0, 4\nXOR R0, R0, R2")
    arrays, words = (
        torch.rand(shape, generator=torch.manual_seed(0), requires_grad=True) for shape in [(3, 2, 8), (3, 8)]
    )
    result = machine(encode(program.code, 8), machine.start(program, [*zip(arrays, words, strict=True)]), 2).result
    expected = arrays[:, 1] + words - 2 * arrays[:, 1] * words
    torch.testing.assert_close(result, expected)
    torch.testing.assert_close(*(torch.autograd.grad(each.sum(), [arrays, words]) for each in (result, expected)))


def test_start_takes_soft_bits_as_one_tensor_or_among_integers():
    machine, program = SoftMachine(8), assemble("ADD R0, R0, R1")
    for inputs in to_bits([[2, 3], [7, -1]], 8), [(2, to_bits(3, 8)), (to_bits(7, 8), -1)]:
        assert from_bits(machine(encode(program.code, 8), machine.start(program, inputs)).result).tolist() == [5, 6]
    with pytest.raises(UserError, match="needs 8 of them, and not 4"):
        machine.start(program, torch.rand(1, 2, 4))

"""The soft machine at one-hot parameters, where every bit must be exactly 0 or 1."""

import torch

from tensor_computer.soft.bits import from_bits
from tensor_computer.soft.code import encode
from tensor_computer.soft.machine import SoftMachine
from tests.conformance.generator import MAX_STEPS
from tests.conformance.outcome import Engine, Outcome


def outcome_of(state):
    for tensor in (state.registers, state.flags, state.pc, *state.regions):
        assert ((tensor == 0) | (tensor == 1)).all()
    memory = [
        from_bits(words).cpu().numpy().astype("<i4").tobytes()[: region.size]
        for words, region in zip(state.regions, state.layout.regions, strict=True)
    ]
    return Outcome(
        faults=state.faults.item(),
        result=from_bits(state.result).item(),
        arrays=[from_bits(array).flatten().tolist() for array in state.arrays],
        steps=state.steps.item(),
        pc=state.pc.argmax().item(),
        registers=from_bits(state.registers).flatten().tolist(),
        flags=tuple(state.flags.flatten().tolist()),
        memory=memory,
    )


@torch.inference_mode()
def run_soft(program, arguments):
    machine = SoftMachine()
    return outcome_of(machine(encode(program.code), machine.start(program, [arguments]), MAX_STEPS))


ENGINES = {"soft": Engine(run_soft, skips_faults=True)}

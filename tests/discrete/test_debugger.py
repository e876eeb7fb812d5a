from collections import Counter

import pytest

from tensor_computer.discrete.computer import Computer
from tensor_computer.discrete.debugger import TRACE_LENGTH, Debugger
from tensor_computer.discrete.devices.cache import Cache
from tensor_computer.discrete.devices.dma import Dma
from tensor_computer.discrete.devices.paging import Paging
from tensor_computer.discrete.devices.rings import Timer
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.faults import MachineFaultError
from tensor_computer.isa.files import load_program
from tests.conformance.generator import generate


@pytest.fixture
def example(repository):
    return lambda name: load_program(repository / "examples" / f"{name}.asm")


@pytest.mark.parametrize("seed", range(5))
def test_the_trace_and_the_profile_are_those_of_single_steps(seed):
    case = generate(seed)
    program, arguments = case.program, case.arguments
    debugger, computer = (kind(program, arguments, [Cache(2, 1), Paging(1)]) for kind in (Debugger, Computer))
    debugger.proceed()
    trace, misses = [], Counter()
    while (pc := computer.pc) < len(program.code):
        before = computer.counters["cache/misses"]
        computer.advance()
        misses[pc] += computer.counters["cache/misses"] - before
        trace.append((computer.steps, pc, computer.registers[program.code[pc].d]))
    assert (debugger.trace(TRACE_LENGTH), debugger.counters) == (trace, computer.counters)
    assert Counter(dict(enumerate(debugger.profile["steps"]))) == Counter(pc for _, pc, _ in trace)
    assert Counter(dict(enumerate(debugger.profile["cache_misses"]))) == misses
    assert debugger.profile["tlb_misses"].sum() == computer.counters["tlb/misses"]


def test_a_breakpoint_pauses_each_time_even_around_a_device():
    debugger = Debugger(assemble("again: IO_READ R0, 2\nIO_READ R1, 2\nJMP again"), devices=[Timer()])
    debugger.breakpoints[1] = True
    pauses = []
    for steps in (None, None, 2, 1, None):
        debugger.proceed(steps)
        pauses.append(debugger.steps)
    assert pauses == [1, 4, 6, 7, 10]
    assert debugger.profile["steps"].tolist() == [4, 3, 3]


def test_watchpoints_see_what_a_device_writes(example):
    debugger = Debugger(example("dma"), [[7], [0]], [Dma()])
    debugger.watch_word("target", int(debugger.registers[2]))
    debugger.watch_register("R0", 0)
    assert (debugger.proceed(), debugger.pc) == ({"target": (0, 7)}, 3)
    assert (debugger.proceed(), debugger.pc) == ({"R0": (debugger.layout.arrays[0].start, 0)}, 4)
    assert (debugger.proceed(), debugger.halted) == ({}, True)


def test_stepping_over_a_recursive_call_waits_for_its_own_return(example):
    debugger = Debugger(example("fibonacci"), [20])
    debugger.proceed(5)
    debugger.step_over()
    assert (debugger.pc, debugger.registers[0]) == (7, 4181)
    assert debugger.steps > len(debugger.trace(10**9)) == TRACE_LENGTH


def test_a_run_goes_on_once_its_fault_is_mended():
    debugger = Debugger(assemble("NOP\nDIV R0, R0, R1"), [6])
    with pytest.raises(MachineFaultError):
        debugger.proceed()
    debugger.registers[1] = 2
    debugger.proceed()
    assert debugger.trace(9) == [(1, 0, 6), (2, 1, 3)]

import numpy as np
import pytest

from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.faults import MachineFaultError
from tensor_computer.native.function import NativeFunction
from tests.sample_programs import INSERTION_SORT, SUM
from train_harness.errors import UserError

TWO = '.argument "a"\n.argument "b"\n.result "r"\n'


def native(source):
    return NativeFunction(assemble(source))


@pytest.fixture(scope="module")
def divide():
    return native(TWO + "DIV R0, R0, R1")


@pytest.fixture(scope="module")
def sort():
    return native(INSERTION_SORT)


def test_numbers_give_a_number_and_rows_broadcast(divide):
    assert [divide(-7, 2), divide(2**32 - 7, 2), divide(np.int8(-7), 2), divide(-(2**31), -1)] == [-3] * 3 + [-(2**31)]
    assert divide(np.array([[12], [24]]), [1, 2, 3]).tolist() == [[12, 6, 4], [24, 12, 8]]
    assert divide(np.arange(10, dtype=">i4")[::3], 1).tolist() == [0, 3, 6, 9]
    assert divide([], 0).shape == (0,)


def test_a_constant_program_takes_its_arguments_and_gives_a_value_for_each_row():
    seven = native(TWO + "MOV R0, 7")
    assert (seven(1, 2), seven(np.arange(3), 0).tolist()) == (7, [7, 7, 7])
    with pytest.raises(UserError, match=r"takes \(a, b\)"):
        seven()


def test_a_fault_names_its_row(divide):
    with pytest.raises(MachineFaultError, match="PC 0: division by zero, in DIV R0, R0, R1, at row 2"):
        divide(6, [3, 2, 0, 1])


@pytest.mark.parametrize(
    ("a", "message"),
    [
        (2**32, "does not fit"),
        ([1, -(2**31) - 1], "does not fit"),
        (1.5, "not an integer"),
        ("7", "not an integer"),
        ([1, 2, 3], "rows do not match"),
        ([[1], [2, 3]], "differ in length"),
        (np.ones(2), "not an integer"),
    ],
)
def test_bad_arguments_are_named(divide, a, message):
    with pytest.raises(UserError, match=message):
        divide(a, [1, 1])


@pytest.mark.parametrize("make", [list, *(lambda v, t=t: np.array(v, t) for t in (np.int32, np.int64, np.int8))])
def test_arrays_change_in_place(sort, make):
    values = make([3, -1, 2])
    assert (sort(values), list(values)) == (None, [-1, 2, 3])


def test_each_row_of_a_table_is_an_array(sort):
    table = np.random.default_rng(0).integers(-99, 99, (6, 5), np.int32)
    expected = np.sort(table, axis=0)
    sort(table.T)
    assert (table == expected).all()
    assert native(SUM)(table).tolist() == table.sum(axis=1).tolist()


def test_a_change_that_cannot_be_kept_is_refused(sort):
    frozen = np.array([2, 1], np.int32)
    frozen.flags.writeable = False
    for values in (frozen, (2, 1)):
        with pytest.raises(UserError, match="changes 'values'"):
            sort(values)
    assert frozen.tolist() == [2, 1]
    with pytest.raises(UserError, match="changes 'v'"):
        native('.array "v"\nMOV R2, 300\nRAM_STORE R2, R0')(np.zeros(1, np.int8))


def test_one_array_passed_twice_is_two_arrays_as_on_the_machine():
    values = np.array([5], np.int32)
    assert native('.array "a"\n.array "b"\n.result "r"\nRAM_STORE R1, R0\nRAM_LOAD R0, R2')(values, values) == 5


def test_every_run_starts_with_fresh_memory():
    for scratch in (4, 1 << 20):
        count = f".scratch {scratch}\nRAM_LOAD R0, 0x20000\nRAM_LOAD R1, n\nADD R0, R0, R1\n"
        count += "RAM_STORE R0, 0x20000\nRAM_STORE R2, n\n.data\n.zero 400\nn: .word 3"
        assert native(count)(np.zeros(3, int)).tolist() == [3, 3, 3]


def test_arrays_beyond_the_machine_s_ram_are_refused():
    with pytest.raises(UserError, match="do not fit"):
        native(SUM)(np.zeros(1 << 24, np.int32))


@pytest.mark.parametrize(
    ("source", "device"),
    [
        ("IO_WRITE R0, 3", "the console"),
        ("GPU_SYNC", "the GPU"),
        ("RAM_LOAD R0, 0x20000030", "the NTM"),
        ("MOV R1, 0x30000000\nagain: STORE8 R0, R1\nADD R1, R1, 1\nJMP again", "the screen"),
        ("ADD R1, R0, 0x80000000\nRAM_LOAD R0, R1, 4", "the disk"),
    ],
)
def test_devices_are_refused_by_name(source, device):
    with pytest.raises(UserError, match=f"uses {device}"):
        native(source)


def test_a_number_that_only_looks_like_a_device_s_address_is_allowed():
    choose = native("MOV R1, 0x30000000\nCMP R0, 0\nJEQ use\nMOV R1, SP\nuse: RAM_LOAD R0, R1")
    assert choose(1) == 0
    with pytest.raises(MachineFaultError, match="lacks the screen"):
        choose(0)

"""The prior over programs of statements: every probability that a proposal draws on, as one table of data.

The figures were set by hand while looking at the built-in tasks; `guided` adds learned ones. Kernels read them at
run time, so `Search(prior=...)` tries others without compiling. Statements go by their `Form.generic_name`, which is
the same in every task. The few chances that each chain draws for itself are in `settings.Search`.

A running variable is one that carries a value from one turn of a loop to the next.
"""

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

from tensor_computer.isa.opcodes import Op
from tensor_computer.learn.odds.table import Odds as TreeOdds
from tensor_computer.statements.forms import COMPOUNDS


class Move(IntEnum):
    """An edit to a program. Where one does not suit the chosen statement, the next that does is made."""

    INSERT_LOOP = 0
    INSERT = 1
    EXTEND = 2  # update a statement's target again, just after it
    WRAP_IN_BRANCH = 3
    WRAP_IN_LOOP = 4
    ADD_VARIABLE = 5
    REWRITE = 6
    EDIT_FIELD = 7
    REMOVE = 8
    RELOCATE = 9
    DUPLICATE = 10


class Odds(NamedTuple):
    """Chances in percent. Those that share a line of comment and say "or" exclude each other."""

    # A variable to read is one that nothing has read yet; else the latest written, or a running one, or a loop's
    # counter, or any other, among which an array's length is rarely allowed.
    read_unread: int = 65
    read_recent: int = 35
    read_running: int = 25
    read_counter: int = 12
    read_length: int = 5
    # A variable to write is the result, or a running one, or the latest written, or any other.
    write_result: int = 45
    write_running: int = 25
    write_recent: int = 10
    # A new load's index is a loop's counter. Outside loops it is a variable, or 0, or another array's length.
    index_counter: int = 88
    index_variable: int = 50
    index_zero: int = 25
    index_length: int = 10
    # An index or a call's argument that is yet to be filled
    place_counter: int = 75
    place_expression: int = 35
    place_from_length: int = 60  # that expression begins with an array's length
    place_element: int = 8
    # The bounds of a `for`
    bound_counter: int = 30  # an outer loop's
    start_at_one: int = 40
    start_at_one_over_arrays: int = 15
    start_anywhere: int = 5
    stop_at_argument: int = 85  # or at an array's length
    # A call's arguments
    pass_own_argument: int = 70
    slice_from_start: int = 35
    slice_to_end: int = 85
    slice_to_end_from_start: int = 10
    slice_at_moving_place: int = 65
    # Any other operand
    early_constant: int = 4  # before the last operand; `Prior.constant_shares` has the last
    mostly_constant: int = 50  # below this share, constants are half as likely while a value is still unread
    element_outside_loop: int = 35
    first_element_in_loop: int = 85
    further_element_in_loop: int = 50
    # A constant is the last one again, or any small number, or from `Prior.constants`.
    repeat_constant: int = 40
    any_small_constant: int = 7
    # A new branch, which has an `else` on the same target, or a second statement, or neither
    branch_in_branch: int = 15
    with_else: int = 20
    with_second_statement: int = 10
    # A new statement
    side_effect: int = 65  # a store or a call that stores, if it has no target yet
    guarded_copy: int = 25  # in a branch it is a copy, or a return, or any other
    guarded_return: int = 15
    update_reads_target: int = 80
    update_continues: int = 15  # in a second statement
    store_continues: int = 20
    # The Fibonacci idiom in a loop: `previous, current = current, f(previous, current)`
    fibonacci: int = 8
    fibonacci_saves_in_result: int = 40
    fibonacci_previous_is_argument: int = 50
    fibonacci_reads_both: int = 70
    fibonacci_initialised: int = 60
    # A new loop
    loop_updates_result: int = 90
    loop_in_loop: int = 5
    second_variable: int = 40
    second_is_argument: int = 30
    statement_after_loop: int = 20
    initialised: int = 35  # each of its variables is set before it
    # A new `while`, with a step that changes the variable that it tests
    tested_on_left: int = 25
    tested_against_constant: int = 70
    tested_against_one: int = 20  # if against a constant; otherwise 0
    step_last: int = 75
    step_is_simple: int = 88
    step_reads_target: int = 90
    step_by_constant: int = 60
    # A new recursion: a test of an argument, around calls of the routine on less
    recursion: int = 60  # of new programs, where it is allowed
    recursion_on_word: int = 70
    recursion_tests_size: int = 85
    recursion_combines: int = 65
    second_call_with_result: int = 25
    second_call_in_place: int = 50
    recursion_splits_array: int = 70
    recursion_initialised: int = 35
    # Within a move
    nudge_constant: int = 50
    exchange_operands: int = 50  # instead of changing the target
    wrap_one_more: int = 45
    wrap_with_else: int = 20
    added_variable_read_here: int = 50
    added_variable_initialised: int = 35
    remove_whole_block: int = 40
    bypass_removed: int = 50  # its readers take its input instead
    # A sketch's hole for a whole statement
    hole_any_target: int = 40
    hole_filled: int = 90


class Prior(NamedTuple):
    """The chances of a proposal's choices, and the relative weights of statements and constants."""

    odds: Odds = Odds()
    moves: Mapping[Move, int] = {  # in percent
        Move.INSERT_LOOP: 3, Move.INSERT: 17, Move.EXTEND: 6, Move.WRAP_IN_BRANCH: 6, Move.WRAP_IN_LOOP: 2,
        Move.ADD_VARIABLE: 6, Move.REWRITE: 8, Move.EDIT_FIELD: 32, Move.REMOVE: 12, Move.RELOCATE: 6,
        Move.DUPLICATE: 2,
    }  # fmt: skip

    # Programs tend to keep to one kind of operation, so each chain favours one style. "while" scales those loops
    # where there are arrays, over which a loop is mostly a `for`.
    styles: tuple[Mapping[str, float], ...] = (
        {"ADD": 4, "SUB": 3, "MOV": 2, "MUL": 2, "SLT": 0.5, "while": 0.1},
        {"ADD": 3, "SUB": 3, "MOV": 1.5, "max": 2.5, "min": 2, "abs": 1.5, "SLT": 1, "equal": 0.7, "MUL": 0.5}
        | {"while": 0.1},
        {"ADD": 3, "SUB": 1, "MOV": 1.5, "MUL": 2, "DIV": 2, "REM": 3, "mod": 0.4, "floor": 0.4, "max": 0.4}
        | {"while": 0.1},
        {"ADD": 3, "SUB": 1, "MOV": 1, "AND": 3, "OR": 1, "XOR": 2, "SHL": 1, "SHR": 1, "SRA": 1, "NOT": 0.5}
        | {"MUL": 0.5, "while": 1},
        dict.fromkeys([*Op.__members__, *COMPOUNDS], 1)
        | dict.fromkeys(("DIVU", "REMU", "MULH", "MULHU", "SLTU"), 0.2)
        | {"ADD": 3, "while": 1},
    )
    outside_style: float = 0.05  # any other operation
    test_share: float = 0.25  # a test such as `if a & b` has this share of its operation's weight,
    least_test: float = 0.15  # and at least this

    # Statements that no style names. Those that are not listed here either have weight 1.
    statements: Mapping[str, float] = {
        "load_previous": 0.22, "load_next": 0.08, "store_previous": 0.22, "store_next": 0.08,
        "call": 2.0, "call_on_part": 0.5, "recur": 2.0, "recur_on_whole": 0.1,
        "if_less": 2.0, "if_at_most": 0.8,
        "for_up": 0.4, "for_through": 0.4, "for_down": 0.05,
        "while_unequal": 0.4, "while_less": 0.4, "while_at_most": 0.12, "while_equal": 0.01,
        "while_any_bit": 0.01, "while_no_bit": 0.01, "while_remainder": 0.01, "while_multiple": 0.01,
    }  # fmt: skip
    over_arrays: Mapping[str, float] = {"for_up": 0.8, "for_through": 0.02, "for_down": 0.1}  # replace those above
    same_array_twice: float = 0.2  # scales a call that passes it

    # Factors for a statement in a role; 1 if it is not listed
    as_value: Mapping[str, float] = {"MOV": 0, "call": 3, "call_on_part": 3, "recur": 0.5, "recur_on_whole": 0.5}
    as_effect: Mapping[str, float] = {"recur": 0.2, "recur_on_whole": 0.2}
    as_running_update: Mapping[str, float] = {
        "ADD": 10, "max": 6, "min": 6, "MOV": 4, "MUL": 4, "XOR": 4, "OR": 3, "SUB": 2,
        "call": 9, "call_on_part": 9, "recur": 0.25, "recur_on_whole": 0.25,
    }  # fmt: skip
    # The same for the step that takes a `while` or a recursion toward its end
    as_step: Mapping[str, float] = {
        "DIV": 12, "SHR": 8, "SRA": 8, "SUB": 2, "REM": 2, "MOV": 1, "ADD": 1, "AND": 1, "floor": 2, "MUL": 0.5,
        "load": 4, "load_next": 4, "load_previous": 4, "call": 4, "call_on_part": 4,
    }  # fmt: skip
    other_step: float = 0.1  # any other operation

    constants: Mapping[int, float] = {
        0: 3.0, 1: 4.0, 2: 1.5, -1: 0.6, 10: 0.8, 3: 0.5, 4: 0.15, 5: 0.15, 7: 0.08, 8: 0.08, 100: 0.08,
    }  # fmt: skip
    suggested_constant: float = 1.2  # the task's own: this over 2 for the first, over 3 for the second, and so on
    # How often, in percent, a statement's last operand is a constant. It goes by the first operation that it needs.
    constant_shares: Mapping[str, int] = {
        **dict.fromkeys(("DIV", "REM", "DIVU", "REMU", "SHL", "SHR", "SRA", "AND"), 75),
        **dict.fromkeys(("CMOV_N", "MULH", "MULHU"), 20),
        "MOV": 45,
    }
    other_constant_share: int = 35


PRIOR = Prior()

# The nodes of a tree that stand for each statement's operation
NODES = {
    "ADD": "add sum", "SUB": "subtract negate", "MUL": "multiply product power", "DIV": "divide", "REM": "modulo gcd",
    "AND": "bit_and", "OR": "bit_or", "XOR": "bit_xor", "NOT": "bit_not", "SHL": "shift_left", "SHR": "shift_right",
    "SRA": "shift_right", "min": "min minimum", "max": "max maximum", "abs": "abs", "SLT": "indicator",
}  # fmt: skip


def guided(odds: TreeOdds) -> Prior:
    """A prior in which half of the chains take their operations from a task's learned odds."""
    chances = {name: sum(2 ** -odds.bits["int"][node] for node in nodes.split()) for name, nodes in NODES.items()}
    scale = 10 / sum(chances.values())  # the other styles weigh about as much
    style = {name: scale * chance for name, chance in chances.items()} | {"MOV": 1.5, "while": 0.1}
    return PRIOR._replace(styles=(*PRIOR.styles, *[style] * len(PRIOR.styles)))

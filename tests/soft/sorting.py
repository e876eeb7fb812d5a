"""The sorting curriculum's routines, each with the vocabulary that it is written in."""

from tensor_computer.statements.routine import Routine
from tensor_computer.statements.vocabulary import Vocabulary
from tensor_computer.tasks.classical import bubble_pass, bubble_sort, order, swap


def _routine(task, library, statements):
    vocabulary = Vocabulary(task.signature, library=tuple(routine.subroutine for routine in library))
    return Routine(task.name, vocabulary, vocabulary.row(*statements(*vocabulary.readable)))


SWAP = _routine(
    swap, [], lambda n, i, j, x, y, *_: [("load0", x, i), ("load0", y, j), ("store0", x, j), ("store0", y, i)]
)
ORDER = _routine(
    order, [SWAP], lambda n, i, j, x, y, *_: [("load0", x, i), ("load0", y, j), ("if_less", y, x), ("call_swap", i, j)]
)
PASS = _routine(bubble_pass, [ORDER], lambda n, i, j, *_: [("for_up", j, 1, n), ("SUB", i, j, 1), ("call_order", i, j)])
SORT = _routine(bubble_sort, [PASS], lambda n, i, *_: [("for_up", i, 1, n), ("call_bubble_pass",)])

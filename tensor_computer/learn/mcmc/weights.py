"""How likely each statement and constant is to be proposed. The weights are the same for every task."""

from collections.abc import Mapping, Sequence

from tensor_computer.isa.opcodes import Op
from tensor_computer.statements.forms import COMPOUNDS, Family, Form
from tensor_computer.statements.vocabulary import SMALL_CONSTANTS, Vocabulary

# Programs tend to keep to one kind of operation, so each chain favours one. Any other operation has weight RARE.
# Over arrays a loop is mostly a `for`, except in the styles that give "while" a weight.
RARE = 0.05
STYLES: tuple[Mapping[str, float], ...] = (
    {"ADD": 4, "SUB": 3, "MOV": 2, "MUL": 2, "SLT": 0.5},
    {"ADD": 3, "SUB": 3, "MOV": 1.5, "max": 2.5, "min": 2, "abs": 1.5, "SLT": 1, "equal": 0.7, "MUL": 0.5},
    {"ADD": 3, "SUB": 1, "MOV": 1.5, "MUL": 2, "DIV": 2, "REM": 3, "mod": 0.4, "floor": 0.4, "max": 0.4},
    {"ADD": 3, "SUB": 1, "MOV": 1, "AND": 3, "OR": 1, "XOR": 2, "SHL": 1, "SHR": 1, "SRA": 1, "NOT": 0.5, "MUL": 0.5}
    | {"while": 1},
    dict.fromkeys([*(op.name for op in Op), *COMPOUNDS], 1)
    | dict.fromkeys(("DIVU", "REMU", "MULH", "MULHU", "SLTU"), 0.2)
    | {"ADD": 3, "while": 1},
)

# How much likelier an operation is in a role: keeping a running value in a loop, or taking a `while` toward its end.
RUNNING = {"ADD": 10, "max": 6, "min": 6, "MOV": 4, "MUL": 4, "XOR": 4, "OR": 3, "SUB": 2}
STEPS = {"DIV": 12, "SHR": 8, "SRA": 8, "SUB": 2, "REM": 2, "MOV": 1, "ADD": 1, "AND": 1, "floor": 2, "MUL": 0.5}
WHILES = {"while_unequal": 0.4, "while_less": 0.4, "while_at_most": 0.12}

CONSTANTS = {0: 3.0, 1: 4.0, 2: 1.5, -1: 0.6, 10: 0.8, 3: 0.5, 4: 0.15, 5: 0.15, 7: 0.08, 8: 0.08, 100: 0.08}
POINTLESS = {
    **dict.fromkeys((Op.ADD, Op.SUB, Op.OR, Op.XOR), (0,)),
    **dict.fromkeys((Op.AND, Op.SHL, Op.SHR, Op.SRA), (0, -1)),
    **dict.fromkeys((Op.MUL, Op.DIV, Op.REM, Op.DIVU, Op.REMU), (0, 1, -1)),
}
# How often, in percent, a statement's last operand is a constant. It goes by the first operation that it needs.
CONSTANT_SHARES = {
    **dict.fromkeys((Op.DIV, Op.REM, Op.DIVU, Op.REMU, Op.SHL, Op.SHR, Op.SRA, Op.AND), 75),
    **dict.fromkeys((Op.CMOV_N, Op.MULH, Op.MULHU, Op.NOT), 20),
}


def form_weight(form: Form, style: Mapping[str, float], arrays: bool) -> float:
    """Among the statements that could stand in the same place."""
    if form.family == Family.COMPUTE:
        return style.get(form.name, RARE)
    if form.family in (Family.LOAD, Family.STORE):
        return {0: 1.0, -1: 0.22, 1: 0.08}[neighbour(form)]
    if form.family == Family.CALL:
        return call_weight(form)
    if form.family == Family.FOR:
        return (
            {"for_up": 0.8, "for_down": 0.1}.get(form.name, 0.02) if arrays else {"for_down": 0.05}.get(form.name, 0.4)
        )
    if form.family == Family.WHILE:
        return WHILES.get(form.name, 0.01) * (style.get("while", 0.1) if arrays else 1)
    if form.needs:
        return max(0.15, style.get(form.needs[0].name, RARE) / 4)
    return {"if_less": 2.0, "if_at_most": 0.8}.get(form.name, 1.0)


def call_weight(form: Form) -> float:
    """A call mostly passes whole arrays, and different ones; but a routine mostly calls itself on a part."""
    arrays, parts = {array for array, _ in form.passes}, any(part for _, part in form.passes)
    usual = parts == (form.recursive and bool(arrays))
    return (2.0 if usual else 0.1 if form.recursive else 0.5) * (1 if len(arrays) == len(form.passes) else 0.2)


def term_weight(form: Form) -> float:
    """How much likelier a statement is as the source of a new value. A library routine is there to be used."""
    return 0.0 if form.name == "MOV" else 0.5 if form.recursive else 3.0 if form.callee else 1.0


def step_weight(form: Form) -> float:
    """How much likelier a statement is as the one that takes a `while` or a recursion toward its end."""
    if form.family == Family.COMPUTE:
        return STEPS.get(form.name, 0.1)
    return 4.0 * (form.family in (Family.LOAD, Family.CALL) and form.writes_target and not form.recursive)


def neighbour(form: Form) -> int:
    """For a load or a store, how far the element is from the index."""
    return form.name.endswith("_next") - form.name.endswith("_previous")


def pointless(form: Form) -> Sequence[int]:
    """The second operands that would make a statement idle, or a simpler one."""
    tests = form.family == Family.FOR or form.name == "equal"
    return POINTLESS.get(form.needs[0], ()) if form.needs and form.operands == 2 and not tests else ()


def constant_weights(form: Form, vocabulary: Vocabulary) -> dict[int, float]:
    """The usual constants and the vocabulary's, as a statement's last operand."""
    own = [constant for constant in vocabulary.constants if constant not in SMALL_CONSTANTS]
    weights = dict(CONSTANTS)
    for rank, constant in enumerate(own):
        weights[constant] = weights.get(constant, 0) + 1.2 / (2 + rank)
    return {constant: weight for constant, weight in weights.items() if constant not in pointless(form)}


def constant_share(form: Form) -> int:
    """How often a statement's last operand is a constant."""
    if form.family == Family.COMPUTE and form.operands == 1:
        return 45 * (form.name == "MOV")
    return CONSTANT_SHARES.get((*form.needs, Op.NOP)[0], 35)

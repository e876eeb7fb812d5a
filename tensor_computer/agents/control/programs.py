"""A policy's tree as programs for the machine, on 32-bit words.

The function takes an observation and gives an action. The agent is the same code in a loop, which writes each action
to a port and then finds the next observation in the same array. `language/machine.py` would compute on 64 bits and
allocate, and take far longer to compile than a candidate takes to play.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from tensor_computer.agents.control.readings import WORDS, Readings
from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.isa.memory_map import lay_out
from tensor_computer.isa.opcodes import Instruction
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import INT_MAX, WORD_BYTES
from tensor_computer.language.printing.idioms import listed
from tensor_computer.language.tree import Call, Constant, Let, State, Tree, Variable, While, call
from tensor_computer.language.types import BOOL, INT
from tensor_computer.statements.forms import COMPOUNDS, template
from tensor_computer.statements.generating.loops import NoStatementsError
from tensor_computer.statements.generating.selection import SIGNED_FORMS

ACTION_PORT = 6
SIGNATURE = Signature((Argument("observation", is_array=True),), "action")
SCRATCH = lay_out(0, WORD_BYTES, 0, ()).scratch.start
LAST_REGISTER = 11  # R0 holds the array's address, and the statements' templates use R12
NEXT_MEMORY = Variable("next memory", INT)
JUMPS = {"less": ("JGE", "JLT"), "at_most": ("JGT", "JLE"), "equal": ("JNE", "JEQ"), "unequal": ("JEQ", "JNE")}


def listing(items: Sequence[Tree]) -> Tree:
    """Several trees as a list, and one as itself."""
    if len(items) == 1:
        return items[0]
    halves = items[: len(items) // 2], items[len(items) // 2 :]
    return call("concatenate", *(call("singleton", *half) if len(half) == 1 else listing(half) for half in halves))


def compiled(tree: Tree, readings: Readings, *, looping: bool = False) -> Program:
    """The function or, if `looping`, the agent. That never halts: the episode's end stops the machine."""
    generator = _Generator(readings, looping, readings.remembers(tree))
    if generator.remembers and readings.update is not None:
        tree = Let(NEXT_MEMORY, readings.update, tree)
    generator.finish(readings.with_markers(tree))
    labels, scratch = {"agent" if looping else "policy": 0}, WORD_BYTES * len(generator.places)
    return Program(tuple(generator.code), labels=labels, stack=0, scratch=scratch, signature=SIGNATURE)


@lru_cache(maxsize=1 << 14)
def _instructions(form: str, *operands: str) -> tuple[Instruction, ...]:
    """A statement of the table in `statements/forms.py`, or a plain instruction."""
    if form not in COMPOUNDS:
        return template(f"{form} {', '.join(operands)}")
    return template(re.sub(r"\b[dab]\b", lambda blank: operands["dab".index(blank[0])], COMPOUNDS[form][1]))


class _Generator:
    """Registers are a stack of operands, and bound variables are in scratch memory."""

    def __init__(self, readings: Readings, looping: bool, remembers: bool) -> None:
        self.readings, self.looping, self.remembers = readings, looping, remembers
        self.code: list[Instruction] = []
        self.places: dict[Variable, int] = {}

    def emit(self, form: str, *operands: object) -> list[int]:
        self.code += _instructions(form, *map(str, operands))
        return [len(self.code) - 1]

    def land(self, jumps: list[int]) -> None:
        for at in jumps:
            self.code[at] = self.code[at]._replace(imm=len(self.code))

    def bind(self, variable: Variable, tree: Tree, free: int) -> None:
        place = self.places.setdefault(variable, SCRATCH + WORD_BYTES * len(self.places))
        self.emit("RAM_STORE", self.held(tree, free), place)

    def finish(self, tree: Tree) -> None:
        match tree:
            case Let(variable, value, body):
                self.bind(variable, value, 1)
                self.finish(body)
            case Call("if", (test, then, otherwise)):
                failed = self.jump(test, False, 1)
                self.finish(then)
                self.land(failed)
                self.finish(otherwise)
            case _:
                items, memory = listed(tree), WORD_BYTES * self.readings.size
                for at, item in enumerate(items or [tree], 1):
                    word = self.held(item, 1) if items or self.remembers or self.looping else self.value(item, 1)
                    if self.remembers and not items:
                        kept = self.held(NEXT_MEMORY, 2) if NEXT_MEMORY in self.places else word
                        self.emit("RAM_STORE", kept, "R0", memory)
                    if self.looping:
                        self.emit("IO_WRITE", word, ACTION_PORT)
                    elif items:
                        self.emit("RAM_STORE", word, "R0", memory + WORD_BYTES * at)
                    else:
                        self.emit("MOV", "R0", word)
                self.emit(*("JMP", 0) if self.looping else ("HALT",))

    def held(self, tree: Tree, free: int) -> str:
        """The value in the first free register."""
        if (found := self.value(tree, free)) != f"R{free}":
            self.emit("MOV", f"R{free}", found)
        return f"R{free}"

    def operands(self, trees: Sequence[Tree], free: int) -> list[str]:
        """An instruction has one immediate."""
        first = (self.held if all(isinstance(tree, Constant) for tree in trees) else self.value)(trees[0], free)
        return [first, *(self.value(tree, free + first.startswith("R")) for tree in trees[1:])]

    def value(self, tree: Tree, free: int) -> str:
        """An immediate, or the first free register."""
        target = f"R{free}"
        match tree:
            case _ if free > LAST_REGISTER:
                raise NoStatementsError
            case Constant(int(value)) if abs(value) <= INT_MAX:
                return str(int(value))
            case Variable() if tree in self.readings.named:
                return self.value(self.readings.named[tree].tree, free)
            case Variable():
                self.emit("RAM_LOAD", target, self.places[tree])
            case Let(variable, value, body):
                self.bind(variable, value, free)
                return self.value(body, free)
            case While((State(variable, start, update),), test, result):
                self.bind(variable, start, free)
                top, done = len(self.code), self.jump(test, False, free)
                self.bind(variable, update, free)
                self.emit("JMP", top)
                self.land(done)
                return self.value(result, free)
            case Call("item", (items, Constant(at))) if items == WORDS:
                self.emit("RAM_LOAD", target, "R0", WORD_BYTES * at)
            case Call("item", (items, at)) if items == WORDS:
                self.emit("RAM_LOAD", target, "R0", self.value(call("shift_left", at, 2), free))
            case Call("if", (test, then, otherwise)):
                failed = self.jump(test, False, free)
                self.held(then, free)
                done = self.emit("JMP", 0)
                self.land(failed)
                self.held(otherwise, free)
                self.land(done)
            case Call("negate", (a,)):
                return self.value(call("subtract", 0, a), free)
            case Call("indicator", (test,)):
                return self.value(call("if", test, 1, 0), free)
            case Call("divide" | "modulo", (_, by)) if not (isinstance(by, Constant) and by.value):  # it could fault
                raise NoStatementsError
            case Call(operation, operands) if operation in SIGNED_FORMS and tree.type != BOOL:
                self.emit(SIGNED_FORMS[operation], target, *self.operands(operands, free))
            case _:
                raise NoStatementsError
        return target

    def jump(self, test: Tree, when: bool, free: int) -> list[int]:
        """Jumps, still to be landed, that are taken when the test has this value."""
        match test:
            case Call("not", (a,)):
                return self.jump(a, not when, free)
            case Call("and" | "or" as operation, (a, b)):
                deciding = operation == "or"
                early, late = self.jump(a, deciding, free), self.jump(b, when, free)
                self.land([] if when == deciding else early)
                return early + late if when == deciding else late
            case Call("contains", (Constant(values), key)):
                word, found = self.held(key, free), []
                for value in values:
                    self.emit("CMP", word, value)
                    found += self.emit("JEQ", 0)
                missed = [] if when else self.emit("JMP", 0)
                self.land([] if when else found)
                return missed or found
            case Call(operation, operands) if operation in JUMPS:
                self.emit("CMP", *self.operands(operands, free))
                return self.emit(JUMPS[operation][when], 0)
        raise NoStatementsError

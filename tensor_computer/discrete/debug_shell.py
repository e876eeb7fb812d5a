"""The debugger's commands. A value is a number, a label or a register, with an optional offset: `R2+8`."""

import cmd
import re
import signal
import sys
from bisect import bisect_right
from collections.abc import Callable

import numpy as np

from tensor_computer.discrete.debugger import Debugger
from tensor_computer.isa.assembler import NUMBER
from tensor_computer.isa.calling import as_word
from tensor_computer.isa.disassembler import format_instruction
from tensor_computer.isa.faults import DeviceError, MachineFaultError
from tensor_computer.isa.opcodes import REGISTER_NAMES, SP, WRITES_D
from tensor_computer.isa.semantics import MASK, WORD_BYTES
from train_harness.errors import UserError
from train_harness.suggestions import suggestion

PROMPT = "(tc) "
ALIASES = {"s": "step", "n": "next", "c": "continue", "b": "break", "r": "registers", "x": "memory", "q": "quit"}
MAX_SHOWN_WORDS = 2**16
PER_LINE = 4
AROUND = 5


class Shell(cmd.Cmd):
    """Reads commands from standard input, and prompts only if that is a terminal."""

    def __init__(self, debugger: Debugger) -> None:
        super().__init__()
        self.debugger, self.program, self.refusals = debugger, debugger.program, 0
        self.interactive = sys.stdin.isatty()
        self.prompt = PROMPT if self.interactive else ""
        self._targets = {position: label for label, position in sorted(self.program.labels.items(), reverse=True)}
        self._starts = sorted(self._targets)

    def converse(self) -> None:
        """Take commands until `quit` or the end of the input. At a terminal, Ctrl-C only clears the line."""
        self._show_place()
        while True:
            try:
                return self.cmdloop()
            except KeyboardInterrupt:
                if not self.interactive:
                    raise
                print()

    def onecmd(self, line: str) -> bool:
        """Carry out a line, or say in one line why not. `;` starts a comment."""
        name, *words = line.removeprefix("\ufeff").partition(";")[0].split() or [""]
        if not name:
            return bool(self.interactive and self.lastcmd and self.onecmd(self.lastcmd))
        if name == "EOF" and self.interactive:
            print()
        self.lastcmd, name = line, "quit" if name == "EOF" else ALIASES.get(name.lower(), name.lower())
        try:
            if not hasattr(self, f"do_{name}"):
                known = (method.removeprefix("do_") for method in dir(self) if method.startswith("do_"))
                raise UserError(f"There is no command {name[:40]}. {suggestion(name, known)}")
            return bool(getattr(self, f"do_{name}")(" ".join(words)))
        except (UserError, DeviceError) as error:
            self.refusals += 1
            print(error, file=sys.stderr)
            return False
        finally:
            sys.stdout.flush()

    def do_help(self, line: str) -> None:
        """help: list the commands."""
        for name in sorted(name for name in dir(self) if name.startswith("do_")):
            usage, _, meaning = getattr(self, name).__doc__.partition(": ")
            print(f"{usage:<28}{meaning}")

    def do_step(self, line: str) -> None:
        """step [N], s: execute N instructions."""
        steps = self._count(line, 1)
        self._proceed(lambda: self.debugger.proceed(steps))

    def do_next(self, line: str) -> None:
        """next, n: execute an instruction, or a whole call."""
        self._proceed(self.debugger.step_over)

    def do_continue(self, line: str) -> None:
        """continue, c: run to a breakpoint, a watchpoint, a fault or the end."""
        self._proceed(self.debugger.proceed)

    def do_break(self, line: str) -> None:
        """break [PLACE], b: pause before an instruction; list the breakpoints."""
        if line:
            self.debugger.breakpoints[self._position(line)] = True
        for position in self.debugger.breakpoints.nonzero()[0].tolist():
            print(f"breakpoint {self._instruction(position).lstrip()}")

    def do_delete(self, line: str) -> None:
        """delete [PLACE]: remove a breakpoint, or all of them."""
        self.debugger.breakpoints[self._position(line) if line else slice(None)] = False

    def do_watch(self, line: str) -> None:
        """watch [REGISTER|ADDRESS]: pause when it changes; list the watchpoints. R0+0 is the word that R0 points at."""
        if line:
            name, register = self._watchable(line)
            if register is None:
                self.debugger.watch_word(name, int(name, 16))
            else:
                self.debugger.watch_register(name, register)
        for name in self.debugger.watched:
            print(f"watching {name}")

    def do_unwatch(self, line: str) -> None:
        """unwatch [REGISTER|ADDRESS]: remove a watchpoint, or all of them."""
        if not line:
            self.debugger.watched.clear()
        elif not self.debugger.watched.pop(self._watchable(line)[0], None):
            raise UserError(f"{line} is not being watched.")

    def do_registers(self, line: str) -> None:
        """registers, r: show the registers and the flags."""
        values = enumerate(self.debugger.registers.tolist())
        cells = [f"{_register(number):<3} {value:>11} {value & MASK:08x}" for number, value in values]
        for first in range(0, len(cells), PER_LINE):
            print("   ".join(cells[first : first + PER_LINE]))
        flags = " ".join(f"{name.upper()}={bit}" for name, bit in self.debugger.flags._asdict().items())
        print(f"PC={self.debugger.pc} {flags} steps={self.debugger.steps}")

    def do_memory(self, line: str) -> None:
        """memory ADDRESS [N], x: show N words."""
        place, _, length = line.partition(" ")
        start, count = self._value(place) & MASK, min(self._count(length, 1), MAX_SHOWN_WORDS)
        addresses = range(start, start + WORD_BYTES * count, WORD_BYTES)
        for first in range(0, count, PER_LINE):
            row = addresses[first : first + PER_LINE]
            words = [self.debugger.bus.read_words(self.debugger.physical(address), 1)[0] for address in row]
            print(f"{row[0]:#010x}:", *(f"{as_word(word):>11}" for word in words))

    def do_set(self, line: str) -> None:
        """set REGISTER|ADDRESS VALUE: change a register or a word."""
        place, _, text = line.partition(" ")
        (name, register), value = self._watchable(place), as_word(self._value(text))
        if register is None:
            address = self.debugger.physical(int(name, 16))
            self.debugger.bus.write(address, value.to_bytes(WORD_BYTES, "little", signed=True))
        else:
            self.debugger.registers[register] = value

    def do_list(self, line: str) -> None:
        """list [PLACE]: show the instructions around a place, or around the PC."""
        middle = self._position(line) if line else self.debugger.pc
        for position in range(max(0, middle - AROUND), min(len(self.program.code), middle + AROUND + 1)):
            marks = "*" if self.debugger.breakpoints[position] else ""
            marks += ">" if position == self.debugger.pc else ""
            print(f"{marks:>2} {self._instruction(position)}")

    def do_trace(self, line: str) -> None:
        """trace [N]: show the last N instructions executed, and what they wrote to a register."""
        for step, position, value in self.debugger.trace(self._count(line, 20)):
            op, d, *_ = self.program.code[position]
            effect = f"{_register(d)} = {value}" if op in WRITES_D else ""
            print(f"{step:>10}  {self._instruction(position):<48} {effect}".rstrip())

    def do_profile(self, line: str) -> None:
        """profile [N]: show the N instructions executed most, their misses, and every device's counters."""
        profile, count = self.debugger.profile, self._count(line, 10)
        print(f"{'steps':>12} {'share':>6} {'cache misses':>13} {'TLB misses':>11}  instruction")
        for position in np.argsort(-profile["steps"], kind="stable")[:count].tolist():
            steps, cache_misses, tlb_misses = profile[position].tolist()
            if steps:
                costs = f"{steps:>12,} {steps / self.debugger.steps:>6.1%} {cache_misses:>13,} {tlb_misses:>11,}"
                print(f"{costs}  {self._instruction(position)}")
        for name, total in {"steps": self.debugger.steps, **self.debugger.counters}.items():
            print(f"{name}: {total}")

    def do_quit(self, line: str) -> bool:
        """quit, q: leave the debugger."""
        return True

    def _proceed(self, run: Callable[[], dict[str, tuple[int, int]]]) -> None:
        usual = signal.signal(signal.SIGINT, lambda *_: setattr(self.debugger, "interrupted", True))
        try:
            for name, (old, new) in run().items():
                print(f"{name}: {old} -> {new}")
        except MachineFaultError as error:
            print(error)
        finally:
            signal.signal(signal.SIGINT, usual)
        self._show_place()
        if self.debugger.interrupted and not self.interactive:
            raise KeyboardInterrupt

    def _show_place(self) -> None:
        if self.debugger.halted:
            print(f"halted after {self.debugger.steps:,} steps; R0 = {self.debugger.registers[0]}")
        else:
            print(f"at {self._instruction(self.debugger.pc).lstrip()}")

    def _instruction(self, position: int) -> str:
        place = f"{position:>{len(str(len(self.program.code)))}}"
        if before := bisect_right(self._starts, position):
            start = self._starts[before - 1]
            place += f" <{self._targets[start]}{f'+{position - start}' if position > start else ''}>"
        return f"{place}: {format_instruction(self.program.code[position], self._targets)}"

    def _watchable(self, text: str) -> tuple[str, int | None]:
        """The one name of a register or an address, and the register's number."""
        register = REGISTER_NAMES.get(text.upper())
        return (f"{self._value(text) & MASK:#x}" if register is None else _register(register)), register

    def _position(self, text: str) -> int:
        position = self._value(text)
        if not 0 <= position < len(self.program.code):
            raise UserError(f"{text} is no instruction: the program has {len(self.program.code):,}, numbered from 0.")
        return position

    def _count(self, text: str, default: int) -> int:
        count = self._value(text) if text else default
        if count < 1:
            raise UserError(f"A count is at least 1, not {count}.")
        return count

    def _value(self, text: str) -> int:
        first, *terms = re.split(r"(?<=.)(?=[-+])", text.replace(" ", ""))
        return sum(self._term(term.lstrip("+-#")) * (-1 if term.startswith("-") else 1) for term in (first, *terms))

    def _term(self, text: str) -> int:
        names = {**self.program.labels, **self.program.symbols}
        if re.fullmatch(NUMBER, text):
            return int(text, 10 if text.isdigit() else 0)
        if text.upper() in REGISTER_NAMES:
            return int(self.debugger.registers[REGISTER_NAMES[text.upper()]])
        if text not in names:
            hint = f" {suggestion(text, names)}" if text and names else ""
            raise UserError(f"Expected a number, a register or a label, not {text[:40]!r}.{hint}")
        return names[text]


def _register(number: int) -> str:
    return "SP" if number == SP else f"R{number}"

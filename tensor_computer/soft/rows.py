"""The soft machine on a row of statements whose fields are distributions.

A sweep visits the slots in order. Each runs the template of every statement on offer, and mixes their whole effects by
the statements' weights and by the weight of control being there. A loop goes round once in each sweep.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from tensor_computer.isa.calling import CALLEE_SAVED
from tensor_computer.isa.opcodes import Instruction
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.soft.bits import bounded, check_width, constant, joined, read, share, stacked, total
from tensor_computer.soft.bus import Bus, Storage
from tensor_computer.soft.compiler.scan import Scan
from tensor_computer.soft.gates import Gates, Product
from tensor_computer.soft.loading import load
from tensor_computer.soft.nesting import Roles, routes
from tensor_computer.soft.paths import ONWARD, Walker
from tensor_computer.soft.processor import Processor
from tensor_computer.statements.forms import OPERAND_BLANKS, Blank, Family, Form
from tensor_computer.statements.vocabulary import VARIABLE, Vocabulary

LOOPS = (Family.FOR, Family.WHILE)
ROLES = ((Family.IF,), LOOPS, (Family.ELSE,), (Family.END,))


@dataclass(frozen=True)
class Choices:
    """The part of a vocabulary that a soft row chooses from."""

    vocabulary: Vocabulary
    kinds: tuple[int, ...]
    variables: tuple[int, ...]
    constants: tuple[int, ...]

    @property
    def forms(self) -> list[Form]:
        """The statements."""
        return [self.vocabulary.forms[kind] for kind in self.kinds]

    @property
    def targets(self) -> tuple[int, ...]:
        """The variables that can be assigned."""
        return tuple(variable for variable in self.variables if variable in self.vocabulary.writable)

    @property
    def fields(self) -> tuple[tuple[int, ...], ...]:
        """The values of each field of a slot, up to the last that a statement uses."""
        operands = max(form.operands for form in self.forms)
        return self.kinds, self.targets, *[self.variables + self.constants] * operands


class Ending(NamedTuple):
    """What a row leaves."""

    result: Tensor  # (..., width)
    cells: Tensor  # (..., words, width): the arrays end to end, each as long as its longest among the inputs
    faults: Tensor  # (..., 1)
    finished: Tensor  # (..., 1): the weight of having reached the end within the sweeps


class _Machine(NamedTuple):
    variables: Tensor  # (..., variables, width)
    cells: Tensor
    mapped: Tensor  # (..., words)
    control: Tensor  # (..., places)
    faults: Tensor


class Routing(nn.Module):
    """Where control goes from each slot, given the statements' weights."""

    roles: Tensor

    def __init__(self, choices: Choices, slots: int, *, compiled: bool) -> None:
        super().__init__()
        roles = torch.tensor([[float(form.family in role) for role in ROLES] for form in choices.forms])
        self.register_buffer("roles", roles, persistent=False)
        self.slots = slots
        self.scan = Scan(self._route, (2 * slots * (2 * slots + 1), len(ROLES) * slots), compiled=compiled)

    @property
    def loops(self) -> Tensor:
        """1 for each statement that is a loop."""
        return self.roles[:, ROLES.index(LOOPS)]

    def forward(self, kinds: Tensor) -> Tensor:
        """From (rows, slots, kinds) to (rows, slots, 2 × places): going on, and then jumping past the block."""
        roles = (kinds @ self.roles).mT.flatten(-2)
        return self.scan(roles.new_zeros(self.scan.sizes[0]), roles[:, None]).unflatten(-1, (self.slots, -1))

    def _route(self, _: Tensor, roles: Tensor) -> Tensor:
        return _flat(joined(*routes(Roles(*roles.split([self.slots] * len(ROLES), -1)))))


class RowMachine(nn.Module):
    """Runs a batch of soft rows on these inputs, each one run's arguments."""

    starts: Tensor
    addresses: Tensor

    def __init__(
        self,
        choices: Choices,
        inputs: Sequence[Sequence[Any]],
        *,
        slots: int,
        sweeps: int,
        width: int,
        gates: Gates | None = None,
        compiled: bool = True,
    ) -> None:
        super().__init__()
        check_width(width)
        self.choices, self.slots, self.sweeps, self.width = choices, slots, sweeps, width
        self.processor = Processor(gates or Product(), Bus(open_stack=False))
        self.walker, self.ram = (
            Walker(self.processor, choices.vocabulary.linked.code, sweeps, width),
            self.processor.bus.ram,
        )
        self.layout, registers, storage = load(self.processor.bus, Program(()), inputs, width, mapped=0)
        variables = registers[:, [variable - VARIABLE - CALLEE_SAVED.start for variable in choices.variables]]
        control = pad(torch.ones(1), (0, 2 * slots))
        start = _Machine(variables, storage[self.ram.name], storage[self.ram.mapped][:, 0], control, torch.zeros(1))
        self.words = start.mapped.shape[-1]
        self.state_sizes = [len(choices.variables) * width, self.words * width, self.words, len(control), 1]
        self.slot_sizes = [slots, len(control), len(control), *map(len, choices.fields)]
        for name, tensor in ("starts", _packed(start)), ("addresses", storage[self.ram.addresses]):
            self.register_buffer(name, tensor, persistent=False)
        self.routing = Routing(choices, slots, compiled=compiled)
        self.running = Scan(self._step, (sum(self.state_sizes), sum(self.slot_sizes)), compiled=compiled)

    @property
    def operations(self) -> int:
        """The work of one slot in one machine: the size of its circuit."""
        return len(self.running.circuits[0].operations)

    def forward(self, fields: Sequence[Tensor], inputs: Tensor | slice = slice(None)) -> Ending:
        """Run rows, whose fields are each (rows, slots, choices), on the chosen inputs. The batch is (rows, inputs)."""
        return self._ending(self.running(self.starts[inputs], self._slots(fields), self.sweeps))

    def checkpoints(self, fields: Sequence[Tensor], inputs: Tensor | slice = slice(None)) -> list[Ending]:
        """How the same run stands after each sweep. The last is how it ends."""
        state, slots = self.starts[inputs], self._slots(fields)
        return [self._ending(state := self.running(state, slots)) for _ in range(self.sweeps)]

    def _slots(self, fields: Sequence[Tensor]) -> Tensor:
        ways = self.routing(fields[0])
        return joined(torch.eye(self.slots, dtype=ways.dtype, device=ways.device), ways, *fields)[:, None]

    def _ending(self, state: Tensor) -> Ending:
        last = self._unpacked(state)
        result = last.variables[..., self.choices.variables.index(self.choices.vocabulary.result), :]
        return Ending(result, last.cells, last.faults, last.control[..., self.slots, None])

    def _step(self, state: Tensor, slot: Tensor) -> Tensor:
        machine = self._unpacked(state)
        here, onward, past, kinds, *fields = slot.split(self.slot_sizes, -1)
        entering, finished, returning = machine.control.split([self.slots, 1, self.slots], -1)
        control = joined(entering * (1 - here), finished, returning * (1 - here))
        entering, returning = ((here * weights).sum(-1, keepdim=True) for weights in (entering, returning))

        # A loop first sets its counter, or runs its tail if it has come round. Its test then reads the new values.
        forms, preparing, testing = self.choices.forms, list[tuple[Tensor, Sequence[Instruction]]](), []
        looping = (kinds * self.routing.loops).sum(-1, keepdim=True)
        for form, chosen in zip(forms, kinds.split([1] * len(forms), -1), strict=True):
            weight = entering * chosen
            if form.family in LOOPS:
                again = returning * share(chosen, looping)
                preparing += (weight, form.head[: form.top]), (again, form.tail)
                weight = weight + again
            testing.append((weight, form.head[form.top :]))
        machine, _ = self._mix(preparing, machine, fields)
        machine, leaving = self._mix(testing, machine, fields)
        finish = joined(constant(0, state, self.slots), constant(1, state, self.slots + 1))
        ways: dict[int, Tensor] = {ONWARD: onward, Blank.EXIT: past, Blank.FINISH: finish}
        return _packed(machine._replace(control=total([control, *(leaving[way] * ways[way] for way in leaving)])))

    def _mix(
        self, templates: Sequence[tuple[Tensor, Sequence[Instruction]]], machine: _Machine, fields: Sequence[Tensor]
    ) -> tuple[_Machine, Mapping[int, Tensor]]:
        """The machine after each template by its weight, and the weight of leaving by each way."""
        choices, (variables, cells, _, _, faults) = self.choices, machine
        words = [variables[..., number, :] for number in range(len(choices.variables))]
        target = dict(zip(choices.targets, fields[0].split([1] * len(choices.targets), -1), strict=True))
        registers = {variable - VARIABLE: word for variable, word in zip(choices.variables, words, strict=True)}
        registers[Blank.D] = total(weight * registers[variable - VARIABLE] for variable, weight in target.items())
        operands = stacked([*words, *(constant(value, variables) for value in choices.constants)])
        registers |= {blank: read(field, operands) for blank, field in zip(OPERAND_BLANKS, fields[1:], strict=False)}
        for base, region in zip(choices.vocabulary.bases, self.layout.arrays, strict=True):
            registers[base] = constant(region.start, variables)
        start = self.walker.begin(registers, self._storage(machine), variables)

        nothing = constant(0, variables, 1)
        leaving: dict[int, Tensor] = {}
        writes: dict[int, list[tuple[Tensor, Tensor]]] = {name: [] for name in registers}
        for chosen, code in templates:
            for way, path in self.walker.walk(code, start).items():
                weight = chosen * path.weight
                leaving[way], faults = leaving.get(way, nothing) + weight, faults + weight * path.faults
                if path.storage[self.ram.name] is not machine.cells:
                    cells = cells + weight[..., None] * (path.storage[self.ram.name] - machine.cells)
                for name, word in registers.items():
                    if path.registers[name] is not word:
                        writes[name].append((weight, path.registers[name]))

        sums = {
            name: (total(weight for weight, _ in each), total(weight * word for weight, word in each))
            for name, each in writes.items()
            if each
        }
        for number, variable in enumerate(choices.variables):
            for name, part in ((variable - VARIABLE, 1), (Blank.D, target.get(variable))):
                if name in sums and part is not None:
                    written, value = sums[name]
                    words[number] = words[number] + part * (value - written * registers[variable - VARIABLE])
        return machine._replace(variables=bounded(stacked(words)), cells=cells, faults=faults), leaving

    def _storage(self, machine: _Machine) -> Storage:
        mapped = stacked([machine.mapped] * WORD_BYTES)
        return {self.ram.name: machine.cells, self.ram.addresses: self.addresses, self.ram.mapped: mapped}

    def _unpacked(self, state: Tensor) -> _Machine:
        variables, cells, *rest = state.split(self.state_sizes, -1)
        batch, counts = state.shape[:-1], (len(self.choices.variables), self.words)
        return _Machine(
            variables.reshape(*batch, counts[0], self.width), cells.reshape(*batch, counts[1], self.width), *rest
        )


def _flat(table: Tensor) -> Tensor:
    return table.reshape(*table.shape[:-2], table.shape[-2] * table.shape[-1])


def _packed(machine: _Machine) -> Tensor:
    return joined(_flat(machine.variables), _flat(machine.cells), *machine[2:])

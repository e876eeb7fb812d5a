"""The soft machine on a row of statements, with each word a distribution over a few small integers.

Soft bits forget which bits belong together, so a half-chosen loop counter addresses nothing in particular. Here a blend
of 0 and 3 is still 0 or 3, and each place in the row has a state of its own, given that control is there. What a row
leaves is then close to the chance that a program drawn from it gives each result. A statement is a table, made by
running its template on every pair of integers.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot, pad

from tensor_computer.isa.calling import CALLEE_SAVED
from tensor_computer.isa.opcodes import WRITES_D, Instruction
from tensor_computer.isa.program import Program
from tensor_computer.soft.bits import WORD_BITS, constant, from_bits, to_bits, total
from tensor_computer.soft.bus import Bus
from tensor_computer.soft.gates import Product
from tensor_computer.soft.loading import load
from tensor_computer.soft.paths import ONWARD, Walker
from tensor_computer.soft.processor import Processor
from tensor_computer.soft.rows import LOOPS, Choices, Ending, Routing
from tensor_computer.statements.forms import Blank, Family, Form
from tensor_computer.statements.vocabulary import VARIABLE

INTEGERS = range(-7, 8)
OTHER = len(INTEGERS)  # the class of every other word. A branch on it, or an access at it, is lost like a fault.
VALUES = OTHER + 1
UNWRITTEN = VALUES  # one more outcome of a statement
WAYS = (ONWARD, Blank.EXIT, Blank.FINISH)
OPERANDS = (Blank.D, Blank.A, Blank.B)
TINY = 1e-12

Pair = tuple[Blank, Blank]


def to_distribution(values: Any) -> Tensor:
    """Integers of any shape as one-hot words."""
    classes = torch.as_tensor(values, dtype=torch.int64) - INTEGERS.start
    return one_hot(classes.where((classes >= 0) & (classes < OTHER), OTHER), VALUES).float()


def has_table(form: Form) -> bool:
    """Whether this machine can run a statement: it cannot store or call."""
    return form.family not in (Family.STORE, Family.CALL)


class _Effect(NamedTuple):
    """One way for one statement to end."""

    kind: int
    pair: Pair  # what it reads
    way: int
    table: Tensor  # (inputs or 1, VALUES, VALUES, VALUES + 1): for each pair, one-hot at the outcome, or all 0


class _Slot(NamedTuple):
    """One slot of every row."""

    kinds: Tensor  # (rows, kinds)
    loops: Tensor  # the same, given that it is a loop
    targets: Tensor  # (rows, outlets, targets)
    reading: Tensor  # (rows, operands, targets): the weight of each variable that can change
    fixed: Tensor  # (rows, operands, inputs, VALUES): what lengths and constants add to each operand
    ways: Tensor  # (rows, places, outlets)


class _Tables(nn.Module):
    """Effects side by side, a column for each outcome that can occur, so that one product computes them all."""

    table: Tensor  # (pairs × VALUES², columns)
    kinds: Tensor  # (columns,)
    sums: Tensor  # (columns, outlets × (VALUES + 1))

    def __init__(self, effects: Sequence[_Effect], outlets: list[tuple[int, int]], scopes: Sequence[int]) -> None:
        super().__init__()
        self.pairs = [*dict.fromkeys(effect.pair for effect in effects)]
        columns, kinds, sums = [], [], []
        for kind, pair, way, table in effects:
            before = self.pairs.index(pair) * VALUES**2
            for outcome in table.flatten(0, 2).any(0).nonzero()[:, 0].tolist():
                columns.append(pad(table[..., outcome].flatten(), (before, (len(self.pairs) - 1) * VALUES**2 - before)))
                kinds.append(kind)
                sums.append(outlets.index((way, scopes[kind])) * (VALUES + 1) + outcome)
        self.register_buffer("table", torch.stack(columns, -1), persistent=False)
        self.register_buffer("kinds", torch.tensor(kinds), persistent=False)
        self.register_buffer("sums", torch.tensor(sums), persistent=False)
        self.size = len(outlets) * (VALUES + 1)

    def forward(self, operands: dict[Blank, Tensor], kinds: Tensor) -> Tensor:
        """The weight of each outcome at each outlet, as (rows, inputs, outlets × (VALUES + 1))."""
        joint = torch.cat([(operands[x][..., None] * operands[y][..., None, :]).flatten(-2) for x, y in self.pairs], -1)
        weights = (joint @ self.table) * kinds[:, None, self.kinds]
        if not weights.is_cpu:  # a GPU's `index_add` adds in no fixed order, so a seed would not fix the result
            return weights @ (self.sums[:, None] == torch.arange(self.size, device=weights.device)).to(weights)
        return weights.new_zeros(*weights.shape[:-1], self.size).index_add(-1, self.sums, weights)


class DistributionMachine(nn.Module):
    """Runs a batch of soft rows on these inputs, as `RowMachine` does. A run that faults gives no result."""

    starts: Tensor  # (inputs, operands, VALUES)
    loads: Tensor  # (inputs, VALUES, loading kinds × VALUES)
    scopes: Tensor  # (outlets, targets)
    bounds: Tensor  # (operands, kinds): 1 where a counted loop stops at that operand
    written: Tensor  # these four are indices: a list would be copied to a GPU on every use
    fixed: Tensor
    loading: Tensor
    ways: Tensor
    entering: _Tables
    again: _Tables

    def __init__(self, choices: Choices, inputs: Sequence[Sequence[Any]], *, slots: int, sweeps: int) -> None:
        super().__init__()
        self.choices, self.slots, self.sweeps, self.routing = (
            choices,
            slots,
            sweeps,
            Routing(choices, slots, compiled=True),
        )
        bus = Bus(open_stack=False)
        self._walker = Walker(Processor(Product(), bus), (), 1, WORD_BITS)
        self._layout, registers, self._storage = load(bus, Program(()), inputs, WORD_BITS, mapped=0)
        variables = from_bits(
            registers[:, [variable - VARIABLE - CALLEE_SAVED.start for variable in choices.variables]]
        )
        starts = torch.cat([variables, torch.tensor(choices.constants).expand(len(inputs), -1)], -1)
        written = [choices.variables.index(target) for target in choices.targets]
        fixed = [operand for operand in range(starts.shape[-1]) if operand not in written]

        entering, loading, again = list[_Effect](), list[_Effect](), list[_Effect]()
        for kind, form in enumerate(choices.forms):
            (loading if form.family == Family.LOAD else entering).extend(self._effects(kind, form.head))
            if form.family in LOOPS:
                again += self._effects(kind, (*form.tail[:-1], *form.head[form.top :]))
        # An outlet is a way to leave a slot, with the variables that may have been written.
        scopes = [*dict.fromkeys(choices.scopes)]
        scope_of = [scopes.index(scope) for scope in choices.scopes]
        outlets = [*dict.fromkeys((effect.way, scope_of[effect.kind]) for effect in (*loading, *entering, *again))]
        self.entering = _Tables(entering, outlets, scope_of)
        if again:
            self.again = _Tables(again, outlets, scope_of)
        self.looping = bool(again)
        kinds, ways = [effect.kind for effect in loading], [WAYS.index(way) for way, _ in outlets]
        for name, indices in {"written": written, "fixed": fixed, "loading": kinds, "ways": ways}.items():
            self.register_buffer(name, torch.tensor(indices, dtype=torch.int64), persistent=False)
        loads = [effect.table[:, :, 0, :VALUES] for effect in loading] or [torch.zeros(len(inputs), VALUES, 0)]
        self.counting = outlets.index((again[0].way, scope_of[again[0].kind])) if again else 0
        bounds = torch.zeros(len(OPERANDS), len(choices.forms))
        for effect in again:
            bounds[OPERANDS.index(effect.pair[1]), effect.kind] = float(effect.pair[0] == Blank.D)
        self.register_buffer("bounds", bounds[1:], persistent=False)
        self.register_buffer("starts", to_distribution(starts), persistent=False)
        self.register_buffer("loads", torch.cat(loads, -1), persistent=False)
        self.register_buffer("scopes", torch.tensor([scopes[at] for _, at in outlets]).float(), persistent=False)

    @property
    def operations(self) -> int:
        """The work of one slot in one machine, in about the units of a circuit's operations."""
        return sum(tables.table.numel() for tables in self.children() if isinstance(tables, _Tables)) // 4

    def forward(self, fields: Sequence[Tensor], inputs: Tensor | slice = slice(None)) -> Ending:
        """Run rows, whose fields are each (rows, slots, choices), on the chosen inputs. The batch is (rows, inputs)."""
        starts, loads, finished = self.starts[inputs], self.loads[inputs], self.slots
        slots = self._slots(fields, starts)
        # By place, as `nesting` numbers them: (rows, targets, inputs, VALUES), each summing to the place's weight.
        states = {0: starts[:, self.written].transpose(0, 1).expand(len(fields[0]), -1, -1, -1)}
        for number, slot in [*enumerate(slots)] * self.sweeps:
            again = finished + 1 + number
            here = [place for place in (number, again) if place in states]
            if not here:
                continue
            left = total(self._leaving(slot, states.pop(place), None if place == again else loads) for place in here)
            reachable = slot.ways[:, number + 1 : (again if self.looping else finished) + 1]
            moved = (reachable @ left.flatten(2)).unflatten(-1, left.shape[2:])
            for place, state in enumerate(moved.unbind(1), number + 1):
                states[place] = states[place] + state if place in states else state
        result = states[finished][:, self.choices.targets.index(self.choices.vocabulary.result)]
        weight = result.sum(-1, keepdim=True)
        return Ending(result, result[..., None, :][..., :0, :], torch.zeros_like(weight), weight)

    def _slots(self, fields: Sequence[Tensor], starts: Tensor) -> list[_Slot]:
        kinds, targets, *selects = fields
        ways = self.routing(kinds).unflatten(-1, (2, -1))
        finish = constant(1 << self.slots, ways, 2 * self.slots + 1).expand(*kinds.shape[:2], 1, -1)
        ways = torch.cat([ways, finish], -2)[:, :, self.ways].mT
        looping = kinds * self.routing.loops
        loops = looping / looping.sum(-1, keepdim=True).clamp(min=TINY)
        targets = (targets[:, :, None] + TINY) * self.scopes
        targets = targets / targets.sum(-1, keepdim=True)
        reading = torch.stack(selects, 2)
        fixed = torch.einsum("rsof,ifv->rsoiv", reading[..., self.fixed], starts[:, self.fixed])
        reading = reading[..., self.written]
        # A table takes its operands to be read before its target is written, so a loop up to its own counter is lost.
        kinds = kinds * (1 - (reading * targets[:, :, self.counting, None]).sum(-1) @ self.bounds)
        parts = (each.unbind(1) for each in (kinds, loops, targets, reading, fixed, ways))
        return [_Slot(*each) for each in zip(*parts, strict=True)]

    def _leaving(self, slot: _Slot, state: Tensor, loads: Tensor | None) -> Tensor:
        """The state at each outlet, on entering a slot or, with no `loads`, on coming round to its loop."""
        weight = state[:, 0].sum(-1, keepdim=True)
        given = state / weight[:, None].clamp(min=TINY)
        a, b = (slot.fixed + (slot.reading @ given.flatten(2)).view_as(slot.fixed)).unbind(1)
        if loads is None:
            counter = (slot.targets[:, self.counting, None] @ given.flatten(2)).view_as(a)
            outcomes = self.again({Blank.A: a, Blank.B: b, Blank.D: counter}, slot.loops)
        else:
            loaded = (a.transpose(0, 1) @ loads).transpose(0, 1).unflatten(-1, (len(self.loading), VALUES))
            loaded = (loaded * slot.kinds[:, None, self.loading, None]).sum(-2)
            outcomes = self.entering({Blank.A: a, Blank.B: b}, slot.kinds)
            outcomes = outcomes + pad(loaded, (0, outcomes.shape[-1] - VALUES))  # theirs is the first outlet
        outcomes = (outcomes * weight).unflatten(-1, (-1, VALUES + 1)).transpose(1, 2)[:, :, None]
        value, unwritten = outcomes[..., :VALUES], outcomes[..., VALUES:]
        share = slot.targets[..., None, None]
        return given[:, None] * (unwritten + (1 - share) * value.sum(-1, keepdim=True)) + share * value

    def _effects(self, kind: int, code: Sequence[Instruction]) -> Iterator[_Effect]:
        words = to_bits([*INTEGERS, 0])
        reads = _read_by(code)
        first, second, *_ = *reads, *(blank for blank in OPERANDS[1:] if blank not in reads)
        result, zero = self.choices.vocabulary.result - VARIABLE, constant(0, words)
        registers: dict[int, Tensor] = {Blank.D: zero, result: zero}
        registers.update(zip(reads, (words[:, None, None], words[:, None]), strict=False))
        for base, region in zip(self.choices.vocabulary.bases, self._layout.arrays, strict=True):
            registers[base] = constant(region.start, words)
        known = torch.arange(VALUES) < OTHER
        known = (known[:, None, None] | (len(reads) < 1)) & (known[:, None] | (len(reads) < 2))
        paths = self._walker.walk(code, self._walker.begin(registers, self._storage, words))
        for way, path in paths.items():
            written = [path.registers[at] for at in (Blank.D, result) if path.registers[at] is not registers[at]]
            outcome = (
                pad(to_distribution(from_bits(written[0])), (0, 1))
                if written
                else constant(1 << UNWRITTEN, words, VALUES + 1)
            )
            table = outcome * path.weight * (path.faults == 0) * known[..., None]
            if self.choices.forms[kind].family == Family.COMPUTE:
                table[..., OTHER] += ~known & (path.faults[..., 0] == 0)
            yield _Effect(kind, (first, second), way, table.movedim(2, 0))


def _read_by(code: Sequence[Instruction]) -> list[Blank]:
    """The operands that a template reads before it writes them."""
    reads, written = set[int](), set[int]()
    for line in code:
        reads |= {line.a, line.b} - written
        written |= {line.d} if line.op in WRITES_D else set()
    return [blank for blank in OPERANDS if blank in reads]

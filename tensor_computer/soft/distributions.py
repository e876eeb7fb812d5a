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
from tensor_computer.soft.bits import WORD_BITS, constant, from_bits, to_bits
from tensor_computer.soft.bus import Bus
from tensor_computer.soft.gates import Product
from tensor_computer.soft.loading import load
from tensor_computer.soft.paths import ONWARD, Walker
from tensor_computer.soft.processor import Processor
from tensor_computer.soft.rows import LOOPS, Ending, Menu, Routing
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
    """Whether this machine can run a statement: it cannot store, or call."""
    return not form.stores and form.callee is None


class _Effect(NamedTuple):
    """One way for one statement to end."""

    kind: int
    pair: Pair  # what it reads
    way: int
    table: Tensor  # (inputs or 1, VALUES, VALUES, VALUES + 1): for each pair, one-hot at the outcome, or all 0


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
        return weights.new_zeros(*weights.shape[:-1], self.size).index_add(-1, self.sums, weights)


class DistributionMachine(nn.Module):
    """Runs a batch of soft rows on these inputs, as `RowMachine` does. A run that faults gives no result."""

    starts: Tensor  # (inputs, operands, VALUES)
    loads: Tensor  # (inputs, VALUES, loading kinds × VALUES)
    scopes: Tensor  # (outlets, targets)

    def __init__(self, menu: Menu, inputs: Sequence[Sequence[Any]], *, slots: int, sweeps: int) -> None:
        super().__init__()
        self.menu, self.slots, self.sweeps, self.routing = menu, slots, sweeps, Routing(menu, slots, compiled=True)
        bus = Bus(open_stack=False)
        self._walker = Walker(Processor(Product(), bus), (), 1, WORD_BITS)
        self._layout, registers, self._storage = load(bus, Program(()), inputs, WORD_BITS, mapped=0)
        variables = from_bits(registers[:, [variable - VARIABLE - CALLEE_SAVED.start for variable in menu.variables]])
        starts = torch.cat([variables, torch.tensor(menu.constants).expand(len(inputs), -1)], -1)
        self.written = [menu.variables.index(target) for target in menu.targets]
        self.fixed = [operand for operand in range(starts.shape[-1]) if operand not in self.written]

        entering, loading, again = list[_Effect](), list[_Effect](), list[_Effect]()
        for kind, form in enumerate(menu.forms):
            (loading if form.family == Family.LOAD else entering).extend(self._effects(kind, form.head))
            if form.family in LOOPS:
                again += self._effects(kind, (*form.tail[:-1], *form.head[form.top :]))
        # An outlet is a way to leave a slot, with the variables that may have been written.
        scopes = [*dict.fromkeys(menu.scopes)]
        scope_of = [scopes.index(scope) for scope in menu.scopes]
        outlets = [*dict.fromkeys((effect.way, scope_of[effect.kind]) for effect in (*loading, *entering, *again))]
        self.entering, self.again = (_Tables(each, outlets, scope_of) if each else None for each in (entering, again))
        self.loading, self.ways = [effect.kind for effect in loading], [WAYS.index(way) for way, _ in outlets]
        loads = [effect.table[:, :, 0, :VALUES] for effect in loading] or [torch.zeros(len(inputs), VALUES, 0)]
        self.register_buffer("starts", to_distribution(starts), persistent=False)
        self.register_buffer("loads", torch.cat(loads, -1), persistent=False)
        self.register_buffer("scopes", torch.tensor([scopes[at] for _, at in outlets]).float(), persistent=False)

    @property
    def operations(self) -> int:
        """The work of one slot in one machine, in about the units of a circuit's operations."""
        return sum(tables.table.numel() for tables in (self.entering, self.again) if tables) // 4

    def forward(self, fields: Sequence[Tensor], inputs: Tensor | slice = slice(None)) -> Ending:
        """Run rows, whose fields are each (rows, slots, choices), on the chosen inputs. The batch is (rows, inputs)."""
        kinds, targets, *selects = fields
        rows, slots, starts, loads = len(kinds), self.slots, self.starts[inputs], self.loads[inputs]
        ways = self.routing(kinds).unflatten(-1, (2, -1))
        finish = constant(1 << slots, ways, 2 * slots + 1).expand(rows, slots, 1, -1)
        ways = torch.cat([ways, finish], -2)[:, :, self.ways].mT.unbind(1)  # (rows, places, outlets) for each slot
        looping = kinds * self.routing.loops
        loops = (looping / looping.sum(-1, keepdim=True).clamp(min=TINY)).unbind(1)
        scoped = (targets[:, :, None] + TINY) * self.scopes
        scoped = (scoped / scoped.sum(-1, keepdim=True)).unbind(1)  # (rows, outlets, targets)
        reading = torch.stack(selects, 2)
        fixed = torch.einsum("rsof,ifv->rsoiv", reading[..., self.fixed], starts[:, self.fixed]).unbind(1)
        reading, kinds_of = reading[..., self.written].unbind(1), kinds.unbind(1)

        def leaving(slot: int, state: Tensor, again: bool) -> Tensor:
            """From (rows, targets, inputs, VALUES) to the same for each outlet. A state sums to its own weight."""
            weight = state[:, 0].sum(-1, keepdim=True)
            given = state / weight[:, None].clamp(min=TINY)
            a, b = (fixed[slot] + (reading[slot] @ given.flatten(2)).view_as(fixed[slot])).unbind(1)
            operands = {Blank.A: a, Blank.B: b}
            if again:
                counter = scoped[slot][:, self.again.sums[-1:] // (VALUES + 1)]
                outcomes = self.again({**operands, Blank.D: (counter @ given.flatten(2)).view_as(a)}, loops[slot])
            else:
                outcomes = self.entering(operands, kinds_of[slot])
                loaded = (a.transpose(0, 1) @ loads).transpose(0, 1).unflatten(-1, (len(self.loading), VALUES))
                loaded = (loaded * kinds_of[slot][:, None, self.loading, None]).sum(-2)
                outcomes = outcomes + pad(loaded, (0, outcomes.shape[-1] - VALUES))
            outcomes = (outcomes * weight).unflatten(-1, (-1, VALUES + 1)).transpose(1, 2)[:, :, None]
            value, unwritten = outcomes.split(VALUES, -1)
            share = scoped[slot][..., None, None]
            return given[:, None] * (unwritten + (1 - share) * value.sum(-1, keepdim=True)) + share * value

        states = {0: starts[:, self.written].transpose(0, 1).expand(rows, -1, -1, -1)}
        for _ in range(self.sweeps):
            for slot in range(slots):
                here = [place for place in (slot, slots + 1 + slot) if place in states]
                left = sum(leaving(slot, states.pop(place), place != slot) for place in here)
                last = slots + 1 + (slot + 1) * bool(self.again)
                moved = (ways[slot][:, slot + 1 : last] @ left.flatten(2)).unflatten(-1, left.shape[2:])
                for place, state in enumerate(moved.unbind(1), slot + 1):
                    states[place] = states[place] + state if place in states else state
        result = states[slots][:, self.menu.targets.index(self.menu.vocabulary.result)]
        finished = result.sum(-1, keepdim=True)
        return Ending(result, result[..., None, :][..., :0, :], torch.zeros_like(finished), finished)

    def _effects(self, kind: int, code: Sequence[Instruction]) -> Iterator[_Effect]:
        words = to_bits([*INTEGERS, 0])
        reads = _read_by(code)
        pair = (*reads, *(blank for blank in OPERANDS[1:] if blank not in reads))[:2]
        result, zero = self.menu.vocabulary.result - VARIABLE, constant(0, words)
        registers = {
            Blank.D: zero,
            result: zero,
            **dict(zip(reads, (words[:, None, None], words[:, None]), strict=False)),
        }
        for base, region in zip(self.menu.vocabulary.bases, self._layout.arrays, strict=True):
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
            if self.menu.forms[kind].family == Family.COMPUTE:
                table[..., OTHER] += ~known & (path.faults[..., 0] == 0)
            yield _Effect(kind, pair, way, table.movedim(2, 0))


def _read_by(code: Sequence[Instruction]) -> list[Blank]:
    """The operands that a template reads before it writes them."""
    reads, written = set[int](), set[int]()
    for line in code:
        reads |= {line.a, line.b} - written
        written |= {line.d} if line.op in WRITES_D else set()
    return [blank for blank in OPERANDS if blank in reads]

"""The soft machine's step in JAX: the same gates, circuits and memory, for the paper's operations without devices.

One machine is written out. `vmap` makes the batch, `scan` the episode, and `jit` compiles it with its gradient.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from tensor_computer.isa.opcodes import REGISTERS, SP, Op
from tensor_computer.soft.bits import RARE

Array = Any


class Machine(NamedTuple):
    """The fields of `soft.machine.State` that change."""

    registers: Array
    flags: Array
    pc: Array
    stack: Array
    ram: Array
    steps: Array
    faults: Array


def bits(values: Any, width: int) -> Array:
    """Integers as words."""
    return (np.asarray(values)[..., None] >> np.arange(width) & 1).astype(np.float32)


def lerp(start: Array, end: Array, weight: Array) -> Array:
    """From `start` toward `end`."""
    return start + weight * (end - start)


def differ(a: Array, b: Array) -> Array:
    """XOR."""
    return a + b - 2 * a * b


def bounded(word: Array) -> Array:
    """Clipped, with the gradient of the word itself."""
    return word + jax.lax.stop_gradient(jnp.clip(word, 0, 1) - word)


def raised(word: Array, places: int) -> Array:
    """Shifted toward the high bits."""
    return jax.lax.pad(word, np.float32(0), [(0, 0, 0)] * (word.ndim - 1) + [(places, -places, 0)])


def match(word: Array, candidates: Array) -> Array:
    """The probability of each candidate."""
    return lerp(1 - word, word, candidates).prod(-1)


def add(a: Array, b: Array) -> tuple[Array, Array, Array]:
    """The sum, its sign before wrapping, and the carry."""
    unequal, both = differ(a, b), a * b
    carries, passes, reach = both, unequal, 1
    while reach < len(unequal):
        if reach > 1:
            passes = passes * raised(passes, reach // 2)
        carries, reach = carries + passes * raised(carries, reach), 2 * reach
    return differ(unequal, raised(carries, 1)), both[-1] + unequal[-1] * (1 - carries[-2]), carries[-1]


def subtract(a: Array, b: Array) -> tuple[Array, Array, Array]:
    """The difference, its sign before wrapping, and the borrow."""
    word, negative, borrow = add(1 - a, b)
    return 1 - word, 1 - negative, borrow


def shift(word: Array, amount: Array, op: Op) -> Array:
    """A barrel shifter."""
    for bit in range(5):
        places = min(1 << bit, len(word))
        fill = jnp.full(places, word[-1] if op == Op.SRA else 0.0)
        word = lerp(word, raised(word, places) if op == Op.SHL else jnp.concatenate([word[places:], fill]), amount[bit])
    return word


def multiply(a: Array, b: Array) -> Array:
    """A tree of carry-save adders."""
    rows = jnp.stack([raised(a, places) for places in range(len(a))]) * b[:, None]
    while third := len(rows) // 3:
        x, y, z, rest = jnp.split(rows, [third, 2 * third, 3 * third])
        unequal = differ(x, y)
        rows = jnp.concatenate([differ(unequal, z), raised(x * y + unequal * z, 1), rest])
    return add(rows[0], rows[1])[0]


def divide(a: Array, b: Array) -> Array:
    """Signed long division."""

    def negate_if(condition: Array, word: Array) -> Array:
        return lerp(word, subtract(jnp.zeros_like(word), word)[0], condition)

    def digit(remainder: Array, bit: Array) -> tuple[Array, Array]:
        remainder = jnp.concatenate([bit[None], remainder[:-1]])
        word, _, borrow = subtract(remainder, divisor)
        return bounded(lerp(word, remainder, borrow)), 1 - borrow

    divisor = negate_if(b[-1], b)
    quotient = jax.lax.scan(digit, jnp.zeros_like(a), negate_if(a[-1], a), reverse=True)[1]
    return negate_if(differ(a[-1], b[-1]), quotient)


def compute(weights: dict[Op, Array], a: Array, b: Array, flags: Array) -> tuple[Array, Array, Array, Array]:
    """The ALU: the weighted result, its weight, the flags and the weight of a fault."""
    plus, minus = cache(partial(add, a, b)), cache(partial(subtract, a, b))
    units: dict[Op, Callable[[], Array]] = {
        Op.ADD: lambda: plus()[0],
        **dict.fromkeys((Op.SUB, Op.CMP), lambda: minus()[0]),
        Op.MUL: lambda: multiply(a, b),
        Op.DIV: lambda: divide(a, b),
        Op.AND: lambda: a * b,
        Op.OR: lambda: a + b - a * b,
        Op.XOR: lambda: differ(a, b),
        Op.NOT: lambda: 1 - a,
        **{op: partial(shift, a, b, op) for op in (Op.SHL, Op.SHR, Op.SRA)},
        **dict.fromkeys((Op.MOV, Op.LOAD_IMM), lambda: a),
        Op.CMOV_Z: lambda: lerp(b, a, flags[0]),
        Op.CMOV_N: lambda: lerp(b, a, flags[1]),
    }
    faults = weights[Op.DIV] * (1 - b).prod() if Op.DIV in weights else 0
    ops = [op for op in weights if op in units]
    words = jnp.stack([units[op]() for op in ops])
    shares = jnp.stack([weights[op] - faults * (op == Op.DIV) for op in ops])
    rest = []
    for op, sign in zip(ops, words[:, -1], strict=True):
        if op in (Op.ADD, Op.SUB, Op.CMP):
            _, negative, carry = plus() if op == Op.ADD else minus()
            rest.append([negative, carry, differ(negative, sign)])
        else:
            rest.append([sign, 0, 0])
    after = jnp.column_stack([(1 - words).prod(-1), jnp.array(rest)])
    writing, setting = shares * np.not_equal(ops, Op.CMP), shares * np.array([o <= Op.SRA or o == Op.CMP for o in ops])
    return writing @ words, writing.sum(), flags + setting @ (after - flags), faults


def step(ops: Sequence[Op], addresses: Sequence[Array], table: Array, machine: Machine) -> Machine:
    """One instruction. `addresses` are those of the stack's words and of the other words in RAM."""
    registers, flags, pc, stack, ram, steps, faults = machine
    width, running = registers.shape[-1], pc[:-1].sum()
    current, places = pc[:-1] / jnp.maximum(running, RARE), bits(range(len(pc)), width)
    op, d, a, b, imm = jnp.split(current @ table, np.cumsum([len(ops), REGISTERS, REGISTERS + 1, REGISTERS + 1]))
    a, b = (source[:-1] @ registers + source[-1] * imm for source in (a, b))
    weights, sp = dict(zip(ops, running * op, strict=True)), registers[SP]
    load, store, push, call, pop, ret, halt = (
        weights.get(op, 0) for op in (Op.RAM_LOAD, Op.RAM_STORE, Op.PUSH, Op.CALL, Op.POP, Op.RET, Op.HALT)
    )

    def attend(address: Array, among: Array) -> Array:
        return match(address[2:], among) * (1 - address[0]) * (1 - address[1])

    z, n = flags[0], flags[1]
    taken = {Op.JMP: 1, Op.JEQ: z, Op.JNE: 1 - z, Op.JLT: n * (1 - z), Op.JGE: 1 - n, Op.JGT: (1 - n) * (1 - z)}
    taken[Op.JLE] = 1 - taken[Op.JGT]
    jumping, landing = sum(weights[op] * taken[op] for op in taken if op in weights), match(a, places)
    transfer = jumping * landing
    value, written, flags, failed = compute(weights, a, b, flags)
    failed += jumping - transfer.sum()

    address, stored, memories = add(a, b)[0], d @ registers, []
    for cells, among in zip((stack, ram), addresses, strict=True):
        attention = attend(address, among)
        value, written = value + load * (attention @ cells), written + load * attention.sum()
        failed -= (load + store) * attention.sum()
        memories.append(lerp(cells, stored, store * attention[:, None]))
    (stack, ram), failed = memories, failed + load + store

    if Op.PUSH in weights:  # the four stack operations are on offer together
        attention, calling = attend(sp, addresses[0]), call * landing.sum()
        stack = lerp(stack, current @ places[1:], calling * attention[:, None])
        stack = lerp(stack, a, push * attention[:, None])
        pushed, transfer = (calling + push) * attention.sum(), transfer + call * landing * attention.sum()
        top = add(sp, bits(-4, width))[0]
        attention = match(top[2:], addresses[0])
        aligned, word = (1 - sp[0]) * (1 - sp[1]), attention @ stack
        popping, returning = pop * aligned * attention.sum(), ret * aligned * attention.sum() * match(word, places)
        value, written, transfer = value + pop * aligned * word, written + popping, transfer + returning
        popped = popping + returning.sum()
        registers = registers.at[SP].add(pushed * (add(sp, bits(4, width))[0] - sp) + popped * (top - sp))
        failed += push + call + pop + ret - pushed - popped

    registers = registers * (1 - d * written)[:, None] + d[:, None] * value
    pc = (jnp.pad((running - halt - transfer.sum()) * current, (1, 0)) + transfer).at[-1].add(pc[-1] + halt)
    return Machine(bounded(registers), bounded(flags), pc, stack, ram, steps + running, faults + failed)


def episode(ops: Sequence[Op], addresses: Sequence[Array], steps: int, *, remat: bool) -> Callable[..., Machine]:
    """From the code's table and a batch of machines to the machines after `steps`. `remat` recomputes each step."""
    batched = jax.vmap(partial(step, ops, addresses), (None, 0))
    one = jax.checkpoint(batched, prevent_cse=False) if remat else batched
    return lambda table, machines: jax.lax.scan(lambda now, _: (one(table, now), None), machines, length=steps)[0]

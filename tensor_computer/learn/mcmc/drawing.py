"""Random choices inside a kernel. Each chain has its own generator, in its state."""

import numpy as np

from tensor_computer.discrete.words import semantics, signed
from tensor_computer.learn.mcmc.chain_state import ChainState
from tensor_computer.learn.mcmc.grammar import TABLE, Grammar
from tensor_computer.learn.mcmc.prior import Odds
from tensor_computer.statements.vocabulary import VARIABLE
from train_harness.kernel import inlined

# SETS[s] lists the registers in the set s << 4, then how many there are.
SETS = np.array([[*([4 + r for r in range(8) if s >> r & 1] + [4] * 8)[:8], s.bit_count()] for s in range(256)], "u1")


@inlined
def below(state: ChainState, bound: int) -> int:
    """A random integer from 0 up to `bound`, from the top half of a 64-bit linear congruential generator."""
    state.random = state.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (signed(state.random >> np.uint64(32)) * bound) >> 32


@inlined
def chance(state: ChainState, percent: int) -> bool:
    """True this often."""
    return below(state, 100) < percent


@inlined
def any_of(state: ChainState, variables: int) -> int:
    """A random member of a set that is not empty."""
    members = SETS[np.uint64(variables >> 4)]
    return VARIABLE + signed(members[np.uint64(below(state, signed(members[8])))])


@inlined
def any_kind(state: ChainState, grammar: Grammar, group: int) -> int:
    """A random kind from a family or a group of them, or EMPTY if it has none."""
    return signed(grammar.kinds[np.uint64(group), np.uint64(below(state, TABLE))])


@inlined
def any_constant(state: ChainState, grammar: Grammar, kind: int) -> int:
    """Often the last one drawn or met; mostly one that suits the statement; otherwise any small number."""
    odds: Odds = grammar.odds[0]
    way, value = below(state, 100), signed(grammar.constants[np.uint64(kind), np.uint64(below(state, TABLE))])
    if way < odds.repeat_constant and state.constant:
        return state.constant
    if way >= 100 - odds.any_small_constant:
        value = below(state, 2 << below(state, 8))
    state.constant = value if value > 1 else state.constant
    return value


@inlined
def nearby_constant(state: ChainState, value: int) -> int:
    """A constant moved by a step of any size, with a bit flipped, or negated."""
    step, way = 1 << below(state, 1 + below(state, 12)), below(state, 8)
    if way < 6:
        return semantics.wrap(value + (1 + below(state, step)) * (1 - 2 * (way & 1)))
    return semantics.wrap(value ^ (1 << below(state, 32)) if way == 6 else -value)

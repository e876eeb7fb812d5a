"""The Metropolis kernel of one chain: propose, prune, lower, score, and accept or not."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete.lane_machine import LaneMachine
from tensor_computer.discrete.words import signed
from tensor_computer.learn.mcmc.chain_state import ChainState
from tensor_computer.learn.mcmc.completion import MOST_ADDED, complete
from tensor_computer.learn.mcmc.drawing import below, chance
from tensor_computer.learn.mcmc.grammar import Grammar
from tensor_computer.learn.mcmc.moves import move
from tensor_computer.learn.mcmc.pruning import Notes, bit, copy_slot, prune
from tensor_computer.learn.mcmc.scoring import Cases, Rewards, score_block
from tensor_computer.statements.forms import Family
from tensor_computer.statements.lowering import Output, Templates, lower
from tensor_computer.statements.vocabulary import FIRST_OPERAND, KIND, TARGET, VARIABLE, Row
from train_harness.kernel import inlined, kernel

# Work is counted in vector instructions. Proposing and lowering cost about as much as this many.
PROPOSAL_WORK, SCORING_WORK = 40, 12
MEMO_COST_BITS = 28
NEVER = 1 << 60

# A chain's programs: where it stands, its proposal, that once pruned, its cheapest, and its cheapest with no loss
CURRENT, TRIAL, KEPT, BEST, FIT, ROWS = range(6)


class ChainArrays(NamedTuple):
    """Everything that one chain changes."""

    state: NDArray[Any]  # one ChainState record
    rows: NDArray[np.int64]  # (ROWS, slots, FIELDS)
    partials: NDArray[np.int64]  # (2, blocks): the loss after each block, for the CURRENT program and the TRIAL
    tally: NDArray[Any]  # one TALLY record
    memo: NDArray[np.int64]  # recently scored programs: a key in the high bits, a cost in the low
    notes: Notes
    output: Output
    machine: LaneMachine


@inlined
def copy_row(source: Row, destination: Row, length: int) -> None:
    """Copy the first `length` slots."""
    for slot in range(length):
        copy_slot(source, slot, destination, slot)


@inlined
def inspect(grammar: Grammar, row: Row, length: int, salt: int) -> tuple[int, int, int, bool]:
    """A program's hash, its statements, its flaws (idle statements, recursion with no test), and if it is legal."""
    key, statements, flaws, illegal = np.uint64(salt), 0, 0, False
    guards = 0  # open blocks, and returns passed
    for slot in range(length):
        form = grammar.forms[np.uint64(row[slot, KIND])]
        a, b, target = row[slot, FIRST_OPERAND], row[slot, FIRST_OPERAND + 1], row[slot, TARGET]
        key = (key ^ np.uint64(row[slot, KIND] + (target << 8) * form.has_target)) * np.uint64(0x9E3779B97F4A7C15)
        for position in range(form.operands):
            operand = row[slot, FIRST_OPERAND + position]
            key = (key ^ (key >> np.uint64(29)) ^ np.uint64(operand)) * np.uint64(0xBF58476D1CE4E5B9)
        key ^= key >> np.uint64(32)
        statements += form.family != Family.END
        traits = grammar.traits[np.uint64(row[slot, KIND])]
        idle = traits.equal & (a == b) | traits.constant & (a < VARIABLE) & ((b < VARIABLE) | (form.operands == 1))
        idle |= traits.copy & (a == target) | (-1 <= b <= 1) & ((traits.small >> ((b + 1) & 3)) & 1 != 0)
        flaws += signed(idle | traits.recursive & (guards == 0))
        guards += signed((Family.IF <= form.family <= Family.WHILE) | (form.family == Family.RETURN))
        guards -= signed(form.family == Family.END)
        illegal |= (form.has_target != 0) & (bit(target) & (grammar.writable if form.writes else -1) == 0)
    return signed(key), statements, flaws, not illegal


@inlined
def adopt(chain: ChainArrays, grammar: Grammar, row: Row, length: int) -> None:
    """Make a program the current one, and note which variables it uses and which carry a value forward."""
    state: ChainState = chain.state[0]
    written = read_first = 0
    copy_row(row, chain.rows[CURRENT], length)
    state.length, state.row_constant, state.carried = length, 0, grammar.returned
    for slot in range(length):
        form = grammar.forms[np.uint64(row[slot, KIND])]
        for position in range(form.operands):
            operand = row[slot, FIRST_OPERAND + position]
            read_first |= bit(operand) & ~written
            state.row_constant = operand if 1 < operand < VARIABLE else state.row_constant
        target = bit(row[slot, TARGET]) if form.writes else 0
        state.carried |= target & (written | read_first)
        written |= target
    state.ignored = grammar.arguments & grammar.writable & ~read_first
    state.variables = grammar.arguments | grammar.returned | written | read_first
    for block in range(chain.partials.shape[1]):
        chain.partials[0, block] = chain.partials[1, block]


@inlined
def propose(chain: ChainArrays, grammar: Grammar) -> bool:
    """Make TRIAL a neighbour of CURRENT, or a new program altogether, of `state.slots` slots. Says whether it could."""
    state: ChainState = chain.state[0]
    trial = chain.rows[TRIAL]
    if chance(state, state.afresh) and not len(grammar.holes):
        state.slots, state.room, state.constant, state.unread = 0, state.most, 0, grammar.arguments & grammar.writable
        state.used, state.running = grammar.arguments | grammar.returned, grammar.returned
    else:
        copy_row(chain.rows[CURRENT], trial, state.length)
        state.slots, state.room, state.constant = state.length, state.most - state.statements, state.row_constant
        state.used, state.running, state.unread = state.variables, state.carried, state.ignored
    state.room = 0 if len(grammar.holes) else state.room
    while True:
        move(state, grammar, trial)
        if 2 * (state.slots + 2 * MOST_ADDED) > len(trial) or not chance(state, state.more):
            return complete(state, grammar, trial)


@inlined
def score(chain: ChainArrays, cases: Cases, rewards: Rewards, stop: int, allowance: int) -> int:
    """Tally the lowered candidate, and return its loss.

    Once that is set to pass the current program's by more than `allowance`, later blocks are taken to cost the same.
    """
    state: ChainState = chain.state[0]
    tally, output = chain.tally[0], chain.output
    tally.loss = tally.passed = tally.steps = tally.executed = 0
    untried = 0
    for block in range(len(cases.blocks)):
        score_block(chain.machine, output.code, output.entry, stop, cases, block, rewards, state, tally)
        chain.partials[1, block] = tally.loss
        state.work += SCORING_WORK + 2 * (cases.blocks[block].last_cell - cases.blocks[block].first_cell)
        # A candidate that is behind seldom wins back more than a quarter of what one block costs now.
        remaining = state.loss - chain.partials[0, block]
        hope = min(remaining, chain.partials[0, 0]) >> 2
        if tally.loss and tally.loss - chain.partials[0, block] > allowance + hope:
            untried = remaining
            break
    state.candidates += 1
    state.work += tally.executed
    state.executed += tally.executed
    state.steps += tally.steps
    return tally.loss + untried


@kernel
def walk(
    chain: ChainArrays, grammar: Grammar, templates: Templates, cases: Cases, rewards: Rewards, work: int, eager: bool
) -> None:
    """Search for this much work; if `eager`, only until a program has no loss. A new start is scored first."""
    state: ChainState = chain.state[0]
    tally, trial, kept = chain.tally[0], chain.rows[TRIAL], chain.rows[KEPT]
    last = state.work + work
    while state.cost == NEVER or (state.work < last and not (eager and state.fit_cost < NEVER)):
        starting = state.cost == NEVER
        state.work, state.proposals = state.work + PROPOSAL_WORK, state.proposals + 1
        if starting:
            copy_row(chain.rows[CURRENT], trial, state.length)
        elif not propose(chain, grammar):
            continue
        length = state.length if starting else state.slots
        size, sound = prune(grammar.forms, trial, length, grammar.arguments, grammar.returned, kept, chain.notes)
        if not (starting or sound or state.flaws or len(grammar.holes)):
            continue
        key, statements, flaws, legal = inspect(grammar, kept, size, state.salt)
        # A program from elsewhere may have several flaws, and then no single move reaches one that has none.
        flaws += signed(not sound)
        sensible = legal and (flaws <= state.flaws or len(grammar.holes) > 0)
        if not starting and (statements > min(state.most, grammar.statements) or not sensible):
            continue
        if not starting and key == state.key and not len(grammar.holes):
            continue
        # Metropolis: drawing the highest acceptable cost first lets scoring stop early.
        threshold = state.cost - signed(state.temperature * math.log((1 + below(state, 1 << 30)) / (1 << 30)))
        entry = np.uint64(key & (len(chain.memo) - 1))
        known = chain.memo[entry] ^ (key >> MEMO_COST_BITS << MEMO_COST_BITS)  # just the cost, if the keys match
        if not starting and threshold < known < 1 << MEMO_COST_BITS:
            continue
        stop = lower(templates, kept, size, chain.output)
        cost = statements * state.statement_cost + (stop - chain.output.entry) * state.instruction_cost
        loss = score(chain, cases, rewards, stop, NEVER if starting else threshold - cost - state.loss)
        cost += loss + (tally.steps * state.step_cost >> 8)
        chain.memo[entry] = key >> MEMO_COST_BITS << MEMO_COST_BITS | min(cost, (1 << MEMO_COST_BITS) - 1)
        if not loss and cost < state.fit_cost and statements <= grammar.statements:
            copy_row(kept, chain.rows[FIT], size)
            state.fit_length, state.fit_cost = size, cost
        if cost > threshold:
            continue
        if len(grammar.holes):
            adopt(chain, grammar, trial, length)
        else:
            adopt(chain, grammar, kept, size)
        state.cost, state.loss, state.key, state.statements, state.flaws = cost, tally.loss, key, statements, flaws
        if cost < state.best_cost:
            copy_row(chain.rows[CURRENT], chain.rows[BEST], state.length)
            state.best_length, state.best_cost, state.best_passed = state.length, cost, tally.passed
            state.best_at = state.work

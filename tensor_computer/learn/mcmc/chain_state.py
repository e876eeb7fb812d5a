"""The one record that a chain's kernel reads and writes. A set of variables has a bit for each register."""

from typing import get_type_hints

import numpy as np


class ChainState:
    """The record's fields, for the type checker and for `STATE`. Checkpoints store them by these names."""

    random: np.uint64  # the generator
    temperature: float

    # Settings, which `settings.Search` describes
    statement_cost: int
    instruction_cost: int
    step_cost: int  # in 256ths
    cap: int
    reach: int
    most: int  # statements
    more: int
    afresh: int
    looping: int
    branching: int
    nesting: int
    salt: int  # of hashes: changing it empties the memo

    # The current program
    length: int  # in slots
    statements: int
    cost: int  # its loss, and the cost of its size and steps
    loss: int
    key: int  # its hash
    variables: int  # the set that it uses
    carried: int  # those that are assigned again after a first use
    ignored: int  # the arguments that it never reads
    row_constant: int  # its last constant above 1
    flaws: int  # idle statements, and breaches of the rules in `pruning.prune`

    # The proposal that is being made
    slots: int  # its length
    room: int  # statements that it may still add
    used: int  # a set of variables, as are the next two
    running: int  # those that carry a value round a loop
    unread: int  # those that a statement should read soon
    constant: int  # the last one drawn

    # What is in scope while its blanks are filled
    slot: int  # the place reached
    top: int  # where the innermost loop's body, or the code after a loop, begins
    blocks: int  # a stack of the open blocks: see `completion.IN_BRANCH`
    loops: int  # how many of those are loops
    values: int  # the set of variables that hold something
    counters: int  # those of the open `for` loops
    recent: int  # those of the last statement
    elements: int  # array elements read since the innermost loop opened

    # The cheapest program so far, and the cheapest that fits every case
    best_length: int
    best_cost: int
    best_passed: int  # cases
    best_at: int  # the work done when it was found
    fit_length: int
    fit_cost: int

    # Totals
    work: int
    proposals: int
    candidates: int  # proposals that were run
    executed: int  # vector instructions
    steps: int  # instructions, over all cases


STATE = np.dtype([(name, "i8" if kind is int else kind) for name, kind in get_type_hints(ChainState).items()], True)

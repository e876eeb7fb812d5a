"""Imitation: a program learned from the traces of a reference.

1. Trace. The reference runs on 64 cases. A step records the PC, the registers, the word written, the address on the
  bus, and calls and returns. It records no opcode, operand, constant or condition.
2. Clone. At each place, the learner picks the statement or the test that predicts most of what was seen there, from the
  operations that the task allows. It explains only values that reach a store, a branch, a call or the result. Pointers
  become indices, and the ways that control went become `if` and `while`.
3. Correct. Cases that the clone gets wrong are traced too, and it is cloned again, up to 8 times.
4. Fine-tune. A wrong clone is where the later methods start. PPO first trains its policy to write it, by maximum
  likelihood, until it does so one time in ten. A right clone loses only its dead statements, since minimising could
  trade its algorithm for another.

A clone is not a copy of the code. With `MUL` forbidden, `x * 8` becomes a shift, and a branch that no trace took is not
there. A call to a function that is named like an earlier stage's routine, or to itself, stays a call; any other is
cloned in place.

What cannot be cloned gets a line that says why, and the other methods go on:

- The clone must fit the learner's limits on statements and variables. A recursive reference needs
  `learn.limits.recursion`, unless the task allows that already.
- Memory must be arrays of `int`: the arguments, or static storage that starts at 0, which needs `learn.limits.scratch`.
  Local arrays, `malloc`, jump tables and leaving two loops at once are out of reach.
- A case that takes the reference more than 20,000 steps is not traced.
- A threshold is known only as closely as the traces bound it, and each instruction must amount to one allowed
  operation. Otherwise the clone is only a start.
- A stage that has a `learn.start` is not cloned.
"""

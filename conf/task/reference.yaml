# A C function or an assembly program, to which the learned one is proved equal.
_target_: tensor_computer.tasks.reference.ReferenceTask
source: ???  # FILE.c, or a program that declares its arguments
function: null  # of a C file; null for the last that is not static
preconditions: []  # such as ["0 <= k < 32"]
steps: null  # the most instructions that a program may execute on one case
seed: ${seed}
compiler:
  _target_: cc.api.compile_function
  _partial_: true

# A Python function whose arguments have annotations: int, bool, str, Decimal, date, an Enum, or lists of them.
defaults:
  - override /learn@_global_.learn: typed

_target_: tensor_computer.tasks.function.FunctionTask
target: ???  # module:function or file.py:function
inputs: null  # ranges, such as [[0,99],[1,9]] or {n:[0,99]}; or module:generator
lengths: null  # of arrays and text, such as [1,8]
types: null  # such as {rate:decimal4}, or for arguments that have no annotation
bits: null  # 8, 16, 32 or 64: integers have no sign, and wrap at that width
calls: 4000
timeout: 1.0  # seconds, after which a call has hung
seconds: 10.0  # for all calls together
steps: null  # the most instructions that a program may execute on one case
budget: ${budget.seconds}
seed: ${seed}

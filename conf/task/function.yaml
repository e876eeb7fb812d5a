# A Python function whose arguments are annotated as int, bool or list[int].
_target_: tensor_computer.tasks.function.FunctionTask
target: ???  # module:function or file.py:function
inputs: null  # ranges, such as [[0,99],[1,9]] or {n:[0,99]}; or module:generator
lengths: null  # of arrays, such as [1,8]
calls: 4000
timeout: 1.0  # seconds, after which a call has hung
seconds: 10.0  # for all calls together
steps: null  # the most instructions that a program may execute on one case
budget: ${budget.seconds}
seed: ${seed}

# A table of examples: CSV with the result last, or JSON Lines.
# Columns go by name or by number from 1; first..last is a run of columns that holds one array.
_target_: tensor_computer.tasks.examples.ExamplesTask.from_file
path: ???
arguments: null  # such as [width,height] or [b0..b7,key]
result: null
after: null  # the final contents of each array argument
hex: null  # columns in hex with no 0x
decimal: null
arrays: null  # columns in which every cell is an array
digits: null  # columns in which every cell is an array of its decimal digits
header: null  # true or false, where the first row leaves it open
steps: null  # the most instructions that a program may execute on one example
seed: ${seed}

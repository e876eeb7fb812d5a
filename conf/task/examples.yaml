# A table of examples: CSV or .xlsx with the result last, or JSON Lines.
# Columns go by name or by number from 1; first..last is a run of columns that holds one array.
defaults:
  - override /learn@_global_.learn: typed

_target_: tensor_computer.tasks.examples.ExamplesTask.from_file
path: ???
arguments: null  # such as [width,height] or [b0..b7,key]
result: null  # or several, such as [total,difference]
after: null  # the final contents of each array argument
hex: null  # columns in hex with no 0x
decimal: null  # columns in base ten
arrays: null  # columns in which every cell is an array
digits: null  # columns in which every cell is an array of its decimal digits
header: null  # true or false, where the first row leaves it open
types: null  # in place of those inferred, such as {zip:text,price:decimal2}
bits: null  # 8, 16, 32 or 64: integers have no sign, and wrap at that width
dates: null  # dmy, mdy or ymd, where the dates leave it open
decimal_mark: null  # point or comma, likewise
sheet: null  # of a workbook; by default the one with the most rows
steps: null  # the most instructions that a program may execute on one example
seed: ${seed}

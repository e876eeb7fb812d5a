# @package _global_
# Learn to multiply with no MUL, in logarithmic time.
defaults:
  - override /task: builtin
task:
  name: multiply_without_mul
curriculum: [double_and_add]

# @package _global_
# Learn the sum of an array.
defaults:
  - override /task: builtin
task:
  name: sum_array

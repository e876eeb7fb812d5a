# @package _global_
# Learn a recursive sort from partitioning.
defaults:
  - override /task: builtin
task:
  name: quicksort
curriculum: [swap, split, partition]
calls:
  partition: [swap, split]
budget:
  seconds: 900

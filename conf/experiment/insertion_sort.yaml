# @package _global_
# Learn a sort whose time grows with the number of inversions.
defaults:
  - override /task: builtin
task:
  name: insertion_sort
curriculum: [swap, sink, insert]
budget:
  seconds: 900

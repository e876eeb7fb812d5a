# @package _global_
# Learn a sort, in four stages.
defaults:
  - override /learn: brief
  - override /task: builtin
task:
  name: bubble_sort
curriculum: [swap, order, bubble_pass]
budget:
  seconds: 180

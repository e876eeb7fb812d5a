# @package _global_
# Learn one pass of a bubble sort.
defaults:
  - override /task: builtin
task:
  name: bubble_pass
curriculum: [swap, order]

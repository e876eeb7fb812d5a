# @package _global_
# Learn a sort from finding the least element.
defaults:
  - override /task: builtin
task:
  name: selection_sort
curriculum: [swap, index_of_least, select]
calls:
  index_of_least: []
  select: [swap, index_of_least]
budget:
  seconds: 900

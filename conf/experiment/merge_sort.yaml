# @package _global_
# Learn a recursive sort in n log n time, from merging.
defaults:
  - override /task: builtin
task:
  name: merge_sort
curriculum: [copy, merge_step, merge_into, merge]
calls:
  merge_step: []
  merge: [copy, merge_into]
budget:
  seconds: 900

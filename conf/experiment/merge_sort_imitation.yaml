# @package _global_
# Clone a merge sort from the traces of compiled C.
defaults:
  - override /task: builtin
  - override /imitation: c
task:
  name: merge_sort
learn:
  limits:
    scratch: 262144

# @package _global_
# Learn the largest element of an array.
defaults:
  - override /task: builtin
task:
  name: find_max

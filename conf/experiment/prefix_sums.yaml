# @package _global_
# Learn to replace each element by the sum of those up to it.
defaults:
  - override /task: builtin
task:
  name: prefix_sums

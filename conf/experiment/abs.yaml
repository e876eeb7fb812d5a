# @package _global_
# Learn the absolute value.
defaults:
  - override /task: builtin
task:
  name: abs

# @package _global_
# Learn the larger of two words.
defaults:
  - override /task: builtin
task:
  name: max

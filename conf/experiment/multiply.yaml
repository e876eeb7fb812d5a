# @package _global_
# Learn the product of two words.
defaults:
  - override /task: builtin
task:
  name: multiply

# @package _global_
# Learn the dot product of two arrays.
defaults:
  - override /task: builtin
task:
  name: dot_product

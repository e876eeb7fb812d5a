# @package _global_
# Learn the first index of a key, or -1.
defaults:
  - override /task: builtin
task:
  name: linear_search

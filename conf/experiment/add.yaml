# @package _global_
# Learn a + b.
defaults:
  - override /task: builtin
task:
  name: add

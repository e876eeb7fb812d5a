# @package _global_
# Learn to exchange two elements of an array.
defaults:
  - override /task: builtin
task:
  name: swap

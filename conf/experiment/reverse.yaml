# @package _global_
# Learn to reverse an array, after learning to exchange two elements.
defaults:
  - override /task: builtin
task:
  name: reverse
curriculum: [swap]

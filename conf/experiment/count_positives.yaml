# @package _global_
# Learn how many elements of an array are positive.
defaults:
  - override /task: builtin
task:
  name: count_positives

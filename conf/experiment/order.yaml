# @package _global_
# Learn to exchange two elements if they are out of order.
defaults:
  - override /task: builtin
task:
  name: order
curriculum: [swap]

# @package _global_
# Learn to replay pushes and pops, newest first.
defaults:
  - override /task: builtin
task:
  name: stack
curriculum: [push, pop, stack_step]
calls:
  pop: []
  stack_step: [push, pop]
budget:
  seconds: 900

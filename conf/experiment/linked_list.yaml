# @package _global_
# Learn to sum a list by following its links.
defaults:
  - override /task: builtin
task:
  name: linked_list
budget:
  seconds: 900

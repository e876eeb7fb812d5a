# @package _global_
# Hacker's Delight: find the next higher number with as many 1s.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p20
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

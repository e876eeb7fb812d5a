# @package _global_
# Hacker's Delight: test for a power of two.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p18
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

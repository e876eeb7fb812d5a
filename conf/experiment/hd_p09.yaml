# @package _global_
# Hacker's Delight: take the absolute value.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p09
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

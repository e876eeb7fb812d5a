# @package _global_
# Hacker's Delight: average two unsigned words, rounding down.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p14
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

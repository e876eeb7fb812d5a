# @package _global_
# Hacker's Delight: take the larger of two unsigned words.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p16
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

# @package _global_
# Hacker's Delight: count the 1s.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p23
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

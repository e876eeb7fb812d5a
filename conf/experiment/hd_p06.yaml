# @package _global_
# Hacker's Delight: turn on the rightmost 0.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p06
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

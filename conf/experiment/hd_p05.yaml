# @package _global_
# Hacker's Delight: turn on the trailing 0s.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p05
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

# @package _global_
# Hacker's Delight: mask the trailing 0s.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p08
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

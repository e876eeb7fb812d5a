# @package _global_
# Hacker's Delight: take the sign.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p13
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

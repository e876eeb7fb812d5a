# @package _global_
# Hacker's Delight: cycle through three values.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p21
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

# @package _global_
# Hacker's Delight: take the parity.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p22
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

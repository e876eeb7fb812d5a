# @package _global_
# Hacker's Delight: take the high word of an unsigned product.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p25
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

# @package _global_
# Hacker's Delight: round an unsigned word up to a power of two.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p24
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

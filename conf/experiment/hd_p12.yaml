# @package _global_
# Hacker's Delight: test whether x has at most as many leading 0s as y.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p12
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

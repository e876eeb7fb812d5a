# @package _global_
# Hacker's Delight: isolate the rightmost 1.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p03
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

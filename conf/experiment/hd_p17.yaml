# @package _global_
# Hacker's Delight: turn off the rightmost run of 1s.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p17
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

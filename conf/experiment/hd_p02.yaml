# @package _global_
# Hacker's Delight: turn off the trailing 1s.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p02
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

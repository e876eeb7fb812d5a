# @package _global_
# Hacker's Delight: test whether two words have equally many leading 0s.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p10
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

# @package _global_
# Hacker's Delight: exchange the field under the mask m with the one k bits above it.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p19
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

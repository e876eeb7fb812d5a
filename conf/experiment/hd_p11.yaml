# @package _global_
# Hacker's Delight: test whether x has fewer leading 0s than y.
defaults:
  - override /task: builtin
  - override /learn: search_only
task:
  name: hd_p11
learn:
  limits:
    without: [if, for, while, return]
budget:
  seconds: 300

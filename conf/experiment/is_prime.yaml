# @package _global_
# Learn a primality test in square-root time.
defaults:
  - override /task: builtin
task:
  name: is_prime
curriculum: [square_root, no_divisor]
calls:
  no_divisor: []
  is_prime: [square_root, no_divisor]
budget:
  seconds: 900

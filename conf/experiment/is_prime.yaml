# @package _global_
# Learn a primality test in square-root time.
defaults:
  - override /task: builtin
task:
  name: is_prime
curriculum: [square_root, count_divisors]
calls:
  count_divisors: []
  is_prime: [square_root, count_divisors]
budget:
  seconds: 900

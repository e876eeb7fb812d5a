# @package _global_
# Learn the greatest common divisor, with no REM, in logarithmic time.
defaults:
  - override /task: builtin
task:
  name: gcd
curriculum: [remainder]

# @package _global_
# Learn modular powers, in logarithmic time.
defaults:
  - override /task: builtin
task:
  name: mod_exp
curriculum: [times_if_odd, square_and_multiply]
budget:
  seconds: 900

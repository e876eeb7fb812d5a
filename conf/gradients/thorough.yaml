# @package _global_
# For learning with search off: many rounds.
defaults:
  - default
  - _self_

gradients:
  rounds: 64
  steps: 200
  work: 4.0e9

# @package _global_
# For learning with search off: many rounds.
defaults:
  - default
  - _self_

gradients:
  rounds: 16
  steps: 500
  work: 1.0e10
  array_share: 1.0
  restarts: 32
  batch: 4
  slots: 8
  temporaries: 3
  words: auto

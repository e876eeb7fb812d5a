# @package _global_
# For learning with search off: many rounds.
defaults:
  - default
  - _self_
  - override relaxation@gradients.relaxation: softmax
  - override schedule@gradients.schedule: fixed
  - override /lr_schedule: constant

optimizer:
  betas: [0.6, 0.99]
  eps: 1.0e-12  # an unlikely statement has a tiny gradient, and must still be able to rise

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

# @package _global_
# The paper's Table 12: one row, on 32 cases a step.
defaults:
  - default
  - _self_
  - override relaxation@gradients.relaxation: softmax

optimizer:
  lr: 3.0e-4

gradients:
  steps: 2000
  work: .inf
  restarts: 1
  batch: 32
  decay: 0.0
  schedule:
    hottest: 10.0
    coldest: 0.01

# @package _global_
# A transformer groks modular addition, and a program is learned from its outputs, before and after.
defaults:
  - override /job: grokking

optimizer:
  lr: 0.01
  betas: [0.9, 0.98]
  weight_decay: 1.0

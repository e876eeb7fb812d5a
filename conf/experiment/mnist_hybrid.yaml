# @package _global_
# Learn code and at most 4,500 weights together, on MNIST.
defaults:
  - override /job: hybrid

hybrid:
  template: [conv10x5/2, pool2, conv16x3, loop2, pool]
recipe:
  steps: 12000
  distortion: 0.7
optimizer:
  lr: 0.04
  betas: [0.9, 0.99]
  weight_decay: 0.05
lr_schedule:
  warmup: 0.02

# @package _global_
# Learn code and at most 1,000 weights together, on MNIST.
defaults:
  - mnist_hybrid
  - _self_

hybrid:
  template: [conv4x5, pool2, conv5x3, conv6x3, pool2, conv6x3, pool]
  glance_lr: 0.003
recipe:
  steps: 10000
  distortion: 0.3
optimizer:
  lr: 0.05

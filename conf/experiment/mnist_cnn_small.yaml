# @package _global_
# A plain CNN of mnist_hybrid_small's size, trained for as long on a CPU, and exported to the machine.
defaults:
  - mnist_cnn
  - _self_

job:
  layers: [conv4x5, norm, relu, mean2, conv5x3, norm, relu, conv6x3, norm, relu, mean2, conv6x3, norm, mean]
recipe:
  steps: 11500
  distortion: 0.3
optimizer:
  lr: 0.05

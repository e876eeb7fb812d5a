# @package _global_
# A plain CNN of mnist_hybrid's size, trained for as long on a CPU, and exported to the machine.
defaults:
  - override /job: network

job:
  layers: [conv8x5, norm, relu, max2, conv12x3, norm, relu, conv12x3, norm, relu, max2, conv14x3, norm, relu]
recipe:
  steps: 7000
  distortion: 0.7
optimizer:
  lr: 0.02
  betas: [0.9, 0.99]
  weight_decay: 0.05
lr_schedule:
  warmup: 0.02

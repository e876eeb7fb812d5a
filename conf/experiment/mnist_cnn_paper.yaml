# @package _global_
# The paper's CNN of 225,034 parameters, trained for as long as mnist_hybrid on a CPU, and exported to the machine.
defaults:
  - mnist_cnn
  - _self_

job:
  layers: [conv32x3, relu, max2, conv64x3, relu, max2, linear128]
recipe:
  steps: 3000
  batch: 128
  mean: 0.1307
  std: 0.3081
optimizer:
  lr: 0.003

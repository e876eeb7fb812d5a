# @package _global_
# Train an MLP and a CNN on MNIST, and learn the programs that drive their shuffled tensors.
defaults:
  - override /job: orchestrate

recipe:
  steps: 1500
  batch: 128
  mean: 0.1307
  std: 0.3081
optimizer:
  lr: 0.005
lr_schedule:
  warmup: 0.02

# @package _global_
# The sat-RNN by its published recipe: 4,000 epochs of plain SGD.
defaults:
  - override /job: rnn
  - override /optimizer: sgd

model:
  scale: 0.5
optimizer:
  lr: 0.01
recipe:
  epochs: 4000
  score_every: 1

# @package _global_
# A character RNN: 128 units learn megabytes of text (data.path=FILE), with the last tenth held out.
defaults:
  - override /job: rnn
  - override /data: corpus
  - override /optimizer: soap

budget:
  seconds: 300
job:
  held_out: 0.1
model:
  scale: 8
recipe:
  batch: 64
optimizer:
  lr: 0.01
  weight_decay: 0.1
lr_schedule:
  warmup: 0.02

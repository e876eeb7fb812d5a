# @package _global_
# The sat-RNN: 128 units memorise 1,024 bytes.
defaults:
  - override /job: rnn

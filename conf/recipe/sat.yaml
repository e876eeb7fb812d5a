# @package _global_
recipe:
  _target_: umrnn.training.Recipe
  epochs: null  # as many as suit budget.seconds, up to 1,000
  truncation: 50
  batch: null  # streams of a text, or sequences, in an update; null is 1 stream or 32 sequences
  clip: 5.0
  score_every: 20  # epochs; the model that scored best is kept, or with null the last
  enough: null  # training on a text ends at the first scoring with this bpc or less
  optimizer: ${optimizer}
  schedule: ${lr_schedule}
optimizer:
  lr: 0.002
lr_schedule:
  final: 0.01

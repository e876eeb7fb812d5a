# @package _global_
defaults:
  - /model: sat
  - /data: sample
  - /recipe: sat

job:
  _target_: umrnn.train_job.train
  model: ${model}
  data: ${data}
  recipe: ${recipe}
  held_out: 0.0  # the share at the end of the text that training never sees

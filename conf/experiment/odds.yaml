# @package _global_
# Train the odds that order the search further, on your own tasks: add tasks.path=FOLDER.
defaults:
  - override /job: odds

optimizer:
  lr: 0.002
  weight_decay: 4.0

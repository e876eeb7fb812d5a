# Learn a program for the tensor computer, or train a network.
# `job._target_` is called with the run and with the other settings of `job`.
defaults:
  - run
  - _self_
  - optimizer: adam
  - lr_schedule: cosine
  - job: program

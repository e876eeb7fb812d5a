# @package _global_
# A CNN and a program, learned together from pairs of digits that are labelled only with their sum.
defaults:
  - override /job: digit_pairs

job:
  label: sum
optimizer:
  lr: 0.006
  betas: [0.9, 0.99]

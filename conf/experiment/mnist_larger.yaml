# @package _global_
# As mnist_sum, with the same settings, but a pair is labelled with its larger digit.
defaults:
  - mnist_sum
  - _self_

job:
  label: larger

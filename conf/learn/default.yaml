# @package _global_
# Gradients, then search.
defaults:
  - /gradients: default

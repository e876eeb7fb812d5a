# @package _global_
# A brief descent on the joint machine, then search.
defaults:
  - /gradients: brief

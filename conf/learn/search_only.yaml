# @package _global_
# No gradients, and so no torch.
learn:
  gradients: null
optimizer: null

# @package _global_
# No search.
defaults:
  - /gradients: thorough
  - _self_

learn:
  search: null

# @package _global_
# Learn when a stream of images is worth running a frozen ViT on.
defaults:
  - override /job: looking

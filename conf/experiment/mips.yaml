# @package _global_
# Train a small network on each task of the MIPS suite, and extract its program.
defaults:
  - override /job: mips

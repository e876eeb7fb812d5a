"""What both subsystems share: the launcher, the training loop, storage and compiled kernels."""

_target_: train_harness.optimizers.SGD
_partial_: true
lr: 0.01
momentum: 0.0

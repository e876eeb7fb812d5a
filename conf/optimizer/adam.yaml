_target_: train_harness.optimizers.Adam
_partial_: true
lr: 0.001
betas: [0.9, 0.999]
eps: 1.0e-8
weight_decay: 0.0

_target_: train_harness.schedules.Cosine
final: 0.0  # the last learning rate, as a share of the first
warmup: 0.0  # the share of the steps over which the rate first rises

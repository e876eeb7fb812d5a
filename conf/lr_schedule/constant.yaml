_target_: train_harness.schedules.Constant

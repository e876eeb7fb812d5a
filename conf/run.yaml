# What every command has.
defaults:
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none
  - _self_

seed: 0
device: auto  # auto, cpu, cuda or cuda:N
resume: null  # the folder of a run to continue
budget:
  seconds: null  # when they are spent, the run ends with its best result so far

hydra:
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}-${unique:}
  sweep:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}-${unique:}
  callbacks:
    sweep:
      _target_: train_harness.sweeps.Announcement
  output_subdir: null  # the launcher saves the settings, once it knows that the folder is free

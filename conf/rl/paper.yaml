# The paper's Table 12.
defaults:
  - default
  - _self_
  - override /lr_schedule@lr_schedule: cosine

optimizer:
  lr: 3.0e-4
episodes: 32
batches: 1400  # about the 45,000 episodes of its Table 6
entropy_weight: 0.01
slots: 10
temporaries: 3

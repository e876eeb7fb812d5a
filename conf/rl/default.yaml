# PPO, after any gradients and before any search.
defaults:
  - /rewards@rewards: default
  - /optimizer@optimizer: adam
  - /lr_schedule@lr_schedule: constant
  - _self_

_target_: tensor_computer.learn.paper.rl.ppo.PPO
optimizer:
  lr: 3.0e-3
batches: 60  # for one policy; with search off, a new policy then starts
episodes: 256  # in a batch
epochs: 2  # steps of the optimizer on each batch
cases: 32  # that each row runs on
slots: 6
temporaries: 2  # variables besides the arguments, the result among them
width: 64  # of the networks
discount: 0.99
gae_lambda: 0.95
clip: 0.2
value_weight: 0.5
entropy_weight: 0.15
statement_cost: 0.002

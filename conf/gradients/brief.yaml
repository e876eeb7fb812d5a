# @package _global_
# Ten steps on the joint machine, without a loop: enough for a few loads and stores.
defaults:
  - default
  - _self_

optimizer:
  betas: [0.6, 0.99]
  eps: 1.0e-12

gradients:
  words: distributions
  joint:
    restarts: 32
    steps: 10
    cases: 16
    batch: 8
    outlines:
      - {before: 5, temporaries: 2, length: 4}

defaults:
  - noise
  - _self_

escape: cooling
strength: 2.0  # its logits grow by this many times themselves

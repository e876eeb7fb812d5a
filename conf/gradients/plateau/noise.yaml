# A row is on a plateau when all three of these hold.
_target_: tensor_computer.learn.gradient.plateau.Plateau
gradient: 0.05  # the norm of its gradient is below this
loss: 0.05  # its hardened loss is above this
entropy_gap: 1.0  # its opcodes' entropy is within this many nats of the most
escape: noise
strength: 2.0  # the standard deviation added to its logits

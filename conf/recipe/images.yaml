_target_: tensor_computer.agents.networks.fitting.Recipe
steps: 1000
batch: 256
distortion: 0.0  # at 1, an image is stretched by up to 12%, sheared by 18% and moved by 6%
mean: 0.0  # the network sees (pixels / 255 - mean) / std
std: 1.0
optimizer: ${optimizer}
schedule: ${lr_schedule}

# @package _global_
data:
  _target_: tensor_computer.agents.looking.clips.Footage
  path: null  # a folder of MNIST's four files, or of your own pictures; without one, MNIST is downloaded once
  training: 240  # images; each costs one pass of the encoder
  test: 50  # other images; each costs a pass for every view
  views: 6  # frames in an image's looping clip
  flicker: 0.4  # the largest share of its brightness that a frame loses
  noise: 4.0  # in levels of 255
  shortest: 5  # frames between cuts
  longest: 25
  frames: 500  # in a stream

encoder: google/vit-base-patch16-224  # a ViT classifier on the Hugging Face hub, or its folder
price: 0.1  # of a look, in wrong answers
streams: 100  # in the test

racing:
  _target_: tensor_computer.learn.racing.search.Racing
  statements: 32
  proposals: 128
  entrants: 8
  rungs: [1, 3, 12]  # trials; each is as many streams as pass 2,000 frames, and at most 8
  keep: 0.3
  statement_cost: 0.002
  renew: 5
  polish: 2
  rounds: 12

job:
  _target_: tensor_computer.agents.looking.job.learn_when_to_look
  footage: ${data}
  encoder:
    _target_: tensor_computer.agents.looking.encoder.Encoder
    name: ${encoder}
  racing: ${racing}
  price: ${price}
  streams: ${streams}

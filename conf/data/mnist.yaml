# Handwritten digits, by LeCun, Cortes and Burges.
_target_: tensor_computer.agents.networks.mnist.load
path: null  # a folder of the four IDX files, gzipped or not; without one, they are downloaded once
validation: 5000  # training images set aside to make choices
url: https://ossci-datasets.s3.amazonaws.com/mnist/

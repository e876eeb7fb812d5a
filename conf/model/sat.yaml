_target_: umrnn.source.Source
checkpoint: null  # a model's file, or a run's folder
layout: auto  # of a raw file: sat (Wx, Wh, bh, Wy, by) or older (Wx, bh, Wh, Wy, by)
nonlinearity: auto  # of a file's plain RNN layers: tanh or relu; auto takes the one that clearly predicts better
vocab: null  # a file of the model's input symbols, in its order, unless it reads the 256 bytes or indices
labels: null  # likewise for its outputs, if they are not its inputs
dtype: float32
cell: tanh  # of a new model: tanh, relu, gru or lstm
hidden: 128  # units in each of its layers
layers: 1
scale: null  # a new sat-RNN's weights are uniform in ±scale/hidden, or by default in ±1.5/√hidden
form: rnn  # train the RNN's weights, or (um) the Universal Model's pattern strengths

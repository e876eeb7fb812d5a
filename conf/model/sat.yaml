_target_: umrnn.source.Source
checkpoint: null  # a model's file, or a run's folder
layout: sat  # of a raw file: sat (Wx, Wh, bh, Wy, by) or older (Wx, bh, Wh, Wy, by)
vocab: null  # a file of the model's characters, in its order, unless it reads the 256 bytes
dtype: float32
hidden: 128  # of a new model
scale: null  # a new model's weights are uniform in ±scale/hidden, or by default in ±1.5/√hidden
form: rnn  # train the RNN's weights, or (um) the Universal Model's pattern strengths

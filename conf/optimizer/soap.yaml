# For RNNs that train in batches: Adam in each matrix's eigenbasis.
_target_: umrnn.soap.Soap
_partial_: true
lr: 0.01
weight_decay: 0.0

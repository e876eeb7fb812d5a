"""The discovery of event spaces: fewer and larger ones in place of one for each neuron."""

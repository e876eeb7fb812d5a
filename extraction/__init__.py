"""From a trained network to a program: the one package that imports both the RNN and the computer."""

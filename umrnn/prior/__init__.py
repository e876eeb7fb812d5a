"""Protocol B: the patterns that the data prescribes, and how they compare with those that the RNN uses."""

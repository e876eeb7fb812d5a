"""The phases of a stage. Each works on an `Attempt`, and `learn/stage.py` puts them in order."""

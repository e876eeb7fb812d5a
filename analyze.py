"""Turn an RNN into a Universal Model, and show which patterns carry each prediction.

python analyze.py model=sat
python analyze.py --help
"""

from train_harness.launcher import analyze

if __name__ == "__main__":
    analyze()

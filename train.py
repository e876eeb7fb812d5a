"""Learn a program or train a network.

python train.py +experiment=bubble_sort
python train.py task=examples task.path=scores.csv
python train.py --help
"""

from train_harness.launcher import train

if __name__ == "__main__":
    train()

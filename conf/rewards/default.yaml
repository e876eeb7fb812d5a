_target_: tensor_computer.learn.paper.rewards.shaping.Shaping
distance: norm  # or, named in the result because they presume a kind of task: relative_error, inversions, edit_distance
correct: 1.0  # for a case that is right, in time and without a fault
closeness: 0.5  # charged for the distance, which goes from 0 to about 1
partial: 0.5  # for the share of the outputs that are right
efficiency: 0.01  # for the share of the steps that are left at the halt
safety: 0.05  # charged for each bad access or division by zero, up to four
endless: 0.25  # charged for running out of steps
auxiliary: 0.0  # for the share of the outputs that are already right at the checkpoints
checkpoints: [10, 20, 40, 80]  # steps; a run is looked at on the first turn of a loop past each
most_steps: 1000  # in a run, where the task's budget is more

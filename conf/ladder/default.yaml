# A curriculum within each task: in program length, input size and kind of memory.
_target_: tensor_computer.learn.paper.ladder.Ladder
length: 4  # statements at first, which is about ten instructions
length_step: 4  # more for each new task, and whenever a rung is not mastered
sizes: [4, 8, 16, 32, 64, 128, 256]  # the longest array on each rung, before the whole task
memory: registers  # at first; then stack (calls and recursion), then heap (scratch memory)
accuracy: 0.95  # a rung is mastered by passing this share
episodes: 1000  # of so many fresh cases in a row
patience: 64  # rounds of search on a rung, before length and memory grow

# @package _global_
tasks: []  # names from MiniWoB++, email-file, or local HTML files
from_pixels: []  # tasks whose programs get the framebuffer and no element table
curriculum: []  # tasks to learn first, only for their steps
demonstrations: []  # files from `tc-vm record`, which take the place of their task's reward
episodes: 100  # held out, for each task
target: 0.95  # the success rate that counts as solved
language_model: null  # one that reads each held-out request, in place of the page's own fields

learn:
  _target_: tensor_computer.agents.gui.learner.GuiLearner
  streak: 200  # fresh episodes that a program must win unchanged
  actions: 20000  # tries in the browser, for one task's search
  patience: 30  # rounds that bring no better program

job:
  _target_: tensor_computer.agents.gui.job.learn_gui
  learner: ${learn}
  tasks: ${tasks}
  from_pixels: ${from_pixels}
  curriculum: ${curriculum}
  episodes: ${episodes}
  target: ${target}
  model: ${language_model}
  demonstrations: ${demonstrations}

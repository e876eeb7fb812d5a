# @package _global_
# A frozen language model reads freely worded requests, and a learned program forwards the email.
defaults:
  - override /job: gui
curriculum: [email-inbox-forward]
tasks: [email-inbox-forward-nl-turk]
language_model: Qwen/Qwen2.5-0.5B-Instruct
target: 0.9

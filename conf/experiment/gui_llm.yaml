# @package _global_
# A frozen language model reads freely worded requests, and a learned program forwards the email.
defaults:
  - override /job: gui
curriculum: [email-inbox-forward]
tasks: [email-inbox-forward-nl-turk]
language_model: HuggingFaceTB/SmolLM2-360M-Instruct@a10cc1512eabd3dde888204e902eca88bddb4951
target: 0.9

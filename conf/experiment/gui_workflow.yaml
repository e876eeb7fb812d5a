# @package _global_
# Learn to log in, fill a form, forward an email, and find a file and email it.
defaults:
  - override /job: gui
curriculum: [email-inbox-delete, email-inbox-important]
tasks: [login-user, multi-orderings, email-inbox-forward, email-inbox-reply, email-file, email-inbox]

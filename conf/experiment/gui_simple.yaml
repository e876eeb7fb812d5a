# @package _global_
# Learn to use buttons, links, checkboxes, text fields, lists, tabs and menus in a real browser.
defaults:
  - override /job: gui
tasks:
  - click-button
  - click-link
  - click-option
  - click-checkboxes
  - enter-text
  - choose-list
  - click-tab
  - click-tab-2
  - click-menu
  - navigate-tree
from_pixels: [click-dialog]
target: 0.99

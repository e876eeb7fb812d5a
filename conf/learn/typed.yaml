# @package _global_
# For tasks of your own: trees and statements, with no gradients unless they are named, and so no torch.
defaults:
  - /gradients: null

learn:
  gradients: ${oc.select:gradients,null}

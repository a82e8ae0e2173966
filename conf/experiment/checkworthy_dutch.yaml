# @package _global_
# A thousand rows are too few for one fold to place the threshold, so all five are used.
defaults:
  - override /task: checkworthy
  - override /encoder: none
  - override /linear: multilingual
folds: all
refit: true
linear: {C: 1.0}

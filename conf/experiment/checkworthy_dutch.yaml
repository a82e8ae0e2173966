# @package _global_
# A thousand rows are too few for one fold to give a steady score, so all five are used.
defaults:
  - override /task: checkworthy
  - override /encoder: none
  - override /linear: multilingual
folds: all
refit: true
linear: {C: 1.0}
# The best on training tweets whose topic, or whose period, was held out.
blend: {threshold: 0.4}

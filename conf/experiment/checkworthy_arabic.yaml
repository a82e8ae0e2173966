# @package _global_
# The best for Arabic was the model for several languages, with Dutch and English files beside the Arabic one.
defaults:
  - checkworthy_multilingual

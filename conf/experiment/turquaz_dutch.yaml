# @package _global_
# Three language models and no classifier.
defaults:
  - override /task: checkworthy
  - override /encoder: none
  - override /linear: none
  - override /voters: [llama3, gpt35, mistral]
  - override /vote: voters_only

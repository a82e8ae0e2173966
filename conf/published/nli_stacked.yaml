# @package _global_
name: TF-IDF + frozen MiniLM + NLI stacked
encoder: {model: null}
fusion: {method: stacked}

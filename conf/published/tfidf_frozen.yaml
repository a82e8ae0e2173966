# @package _global_
name: TF-IDF + frozen MiniLM
encoder: {model: null}

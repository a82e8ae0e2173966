# @package _global_
name: Frozen MiniLM
linear: {words: false}
encoder: {model: null}

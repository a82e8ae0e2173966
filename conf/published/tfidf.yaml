# @package _global_
name: TF-IDF words + characters
linear: {characters: true, embedding: null}
encoder: {model: null}

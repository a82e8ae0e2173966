# @package _global_
name: Fine-tuned MiniLM
blend: {weight: 1.0}

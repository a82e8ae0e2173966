# @package _global_
name: Fine-tuned MiniLM + NLI fusion 1.0
blend: {weight: 1.0}
fusion: {method: weighted, weight: 1.0}

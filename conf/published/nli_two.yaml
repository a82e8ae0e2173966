# @package _global_
name: Fine-tuned MiniLM + NLI fusion 2.0
blend: {weight: 1.0}
fusion: {method: weighted, weight: 2.0}

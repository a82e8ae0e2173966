# @package _global_
name: Fine-tuned MiniLM + NLI fusion 0.5
blend: {weight: 1.0}
fusion: {method: weighted, weight: 0.5}

# @package _global_
name: Blend + biases
blend: {bias: true}

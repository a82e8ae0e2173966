# @package _global_
name: Blend

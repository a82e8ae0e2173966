# wandb sweep sweeps/wandb/grid.yaml, then wandb agent ID. Set data.train first.
program: train.py
method: grid
metric: {name: score, goal: maximize}
command: ["${env}", "${interpreter}", "${program}", "${args_no_hyphens}"]
parameters:
  data.train: {value: train.csv}
  optimizer.lr: {values: [2.0e-5, 5.0e-5, 1.0e-4]}
  blend.weight: {values: [0.5, 0.7, 0.9]}
  trainer.gradient_clip_val: {values: [null, 1.0]}

# wandb sweep sweeps/wandb/bayes.yaml, then wandb agent ID. Set data.train first.
program: train.py
method: bayes
metric: {name: score, goal: maximize}
run_cap: 20
command: ["${env}", "${interpreter}", "${program}", "${args_no_hyphens}"]
parameters:
  data.train: {value: train.csv}
  optimizer.lr: {distribution: log_uniform_values, min: 1.0e-5, max: 3.0e-4}
  blend.weight: {distribution: uniform, min: 0.4, max: 1.0}
  trainer.max_epochs: {values: [2, 3, 4]}

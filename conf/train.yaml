defaults:
  - _self_
  - task: verification
  - data: files
  - linear: words_embedding
  - encoder: minilm
  - optimizer: adamw
  - blend: weighted
  - trainer: auto
  - evidence: bm25
  - fusion: stacker
  - reader: none
  - verifier: none
  - scorers: []
  - optional callbacks: null
  - voters: []
  - vote: auto
  - logger: wandb
  - experiment: null
  - published: null
  - sweeps: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

out: null  # runs/<hash of the settings>
cache: null  # the user's cache folder
name: null
seed: 0
folds: [0]  # or all
refit: false
init: null  # an earlier run to train on from

callbacks: {}
scorers: {}

checkpoint:
  keep: last  # or best_f1, best_loss
  patience: null
  every_steps: 200

nli:
  model: cross-encoder/nli-MiniLM2-L6-H768
  sentences: 2
  max_tokens: 160
  int8: false  # faster on a CPU, with nearly the same answers
  judges_given: false  # after training on an archive, it alone judges evidence that comes with a claim

generate:
  pairs: 0  # from the archive, and from the training rows' evidence
  archives: []
  made_up: 0.0  # the share that comes from made-up documents
  weight: 1.0

gate:
  confidence: 0.9
  calibrate: false

voters: {}

ask:
  template: null
  examples: 0
  concurrency: 4
  max_calls: null
  dry_run: false
  max_wait: 120
  timeout: 300

knowledge:
  voter: null
  weight: 0.1

distill:
  teacher: null
  weight: 0.7

adapt:
  base: null  # experiment=adapt sets it to general
  repeats: 3  # of the cross-validation that chooses how much to fit

hydra:
  searchpath:
    - file://${claimlab_root:}
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${out}/.hydra
    subdir: .
  help:
    template: |
      claimlab train [-m] [group=choice ...] [key=value ...]

        claimlab train                                              the demo
        claimlab train data.train=train.csv out=runs/first          your data
        claimlab train -m blend.weight=0.5,0.7 data.train=train.csv a sweep

      Groups and their choices:

      $APP_CONFIG_GROUPS
      Keys and their values:

      $CONFIG

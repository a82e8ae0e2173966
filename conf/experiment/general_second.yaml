# @package _global_
# The second stage of `general`: it goes on from the first, mostly on rows that the first did not take.
defaults: [general, _self_]

seed: 1
verifier:
  model: runs/general/model/scorers/verifier/fold0/weights
  calibrate_on: [wice, dialogue]
optimizer: {lr: 3.0e-4}

data:
  sets:
    ragtruth: {skip_rows: 1850, rows: 2700}
    summedits: {skip_rows: 560, rows: 600}
    factcheck: {skip_rows: 620, rows: 350}
    multihop: {skip_rows: 320, rows: 450}
    fm2: {skip_rows: 300, rows: 400}
    scifact: {skip_rows: 100, rows: 400}
    symmetric: {skip_rows: 400, rows: 60}
    expertqa: {rows: 850, held_out_rows: 20}

generate: {pairs: 1500}

# @package _global_
# Makes the weights that the package ships as `general`. docs/general.md names the data and its licences.
# CLAIMLAB_DATA is the folder that holds it.
defaults: [tune, _self_]

verifier:
  model: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli@6f5cf0a2b59cabb106aca4c287eed12e357e90eb
  max_tokens: 320
  finds_deciding: false
  calibrate_on: [expertqa, wice, dialogue]
optimizer: {lr: 5.0e-4, warmup: 0.06}
gate: {calibrate: false}

data:
  columns: {evidence: evidence}
  sets:
    ragtruth:
      file: ${data_folder:}/grounding/ragtruth.jsonl
      answers: true
      rows: 1850
      supported_share: 0.62
      held_out_rows: 20
    summedits:
      file: ${data_folder:}/grounding/summedits.jsonl
      answers: true
      rows: 560
      supported_share: 0.5
      held_out_rows: 20
    factcheck:
      file: ${data_folder:}/grounding/factcheck.jsonl
      columns: &grouped {evidence: evidence, group: group}
      rows: 620
      held_out_rows: 20
    multihop:
      file: ${data_folder:}/grounding/multihop.jsonl
      columns: *grouped
      rows: 320
      held_out_rows: 20
    fm2:
      file: ${data_folder:}/domains/fm2/claims.jsonl
      archive: ${data_folder:}/domains/fm2/archive.jsonl
      rows: 560
      held_out_rows: 20
    scifact:
      file: ${data_folder:}/domains/scifact/claims.jsonl
      archive: ${data_folder:}/scifact/corpus.jsonl
      rows: 400
      held_out_rows: 20
    symmetric:
      file: ${data_folder:}/domains/symmetric/claims.jsonl
      rows: 400
      held_out_rows: 20
    expertqa:
      file: ${data_folder:}/grounding/expertqa.jsonl
      columns: *grouped
      rows: 120
      held_out_rows: 0
    wice:
      file: ${data_folder:}/domains/wice/claims.jsonl
      rows: 120
      held_out_rows: 0
    dialogue:
      file: ${data_folder:}/grounding/dialogue.jsonl
      columns: *grouped
      rows: 120
      held_out_rows: 0

generate:
  pairs: 4000
  made_up: 0.55
  archives: ["${data_folder:}/contest/wiki_pages.csv"]

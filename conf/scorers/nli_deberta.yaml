# A second encoder in the blend, trained by LoRA over int8 matrices.
nli_deberta:
  model: cross-encoder/nli-deberta-v3-base
  weight: 0.4
  pooling: mean
  lora_rank: 16
  lora_alpha: 32
  freeze_layers: 4
  int8: true
  dropout: false
  optimizer: {lr: 4.0e-4}

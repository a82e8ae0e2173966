# A second encoder in the blend.
roberta:
  model: FacebookAI/roberta-base
  weight: 0.3
  optimizer: {lr: 2.0e-5}

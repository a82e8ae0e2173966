smollm:
  model: HuggingFaceTB/SmolLM2-360M-Instruct
  max_new_tokens: 256

llama3:
  model: meta-llama/Meta-Llama-3-8B-Instruct
  load_in_4bit: true

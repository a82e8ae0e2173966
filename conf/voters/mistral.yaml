mistral:
  model: mistralai/Mistral-7B-Instruct-v0.2  # the version is a guess
  load_in_4bit: true

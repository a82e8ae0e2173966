gemini:
  model: gemini-2.5-flash  # a guess: the published system names only "Gemini"
  base_url: https://generativelanguage.googleapis.com/v1beta/openai/
  api_key_env: GEMINI_API_KEY
  max_new_tokens: 4096  # its thinking counts too

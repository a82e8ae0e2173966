# The published system names only "Gemini". The models of its day are retired.
gemini:
  model: gemini-3.5-flash-lite
  base_url: https://generativelanguage.googleapis.com/v1beta/openai/
  api_key_env: GEMINI_API_KEY
  max_new_tokens: 4096  # its thinking counts too
  temperature: null

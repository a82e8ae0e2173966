# The published system used gpt-3.5-turbo, which is retired. This is OpenAI's small model in its place.
gpt35:
  model: gpt-5.6-luna
  base_url: https://api.openai.com/v1
  api_key_env: OPENAI_API_KEY
  max_new_tokens: 4096  # its thinking counts too
  temperature: null
  extra: {reasoning_effort: low}

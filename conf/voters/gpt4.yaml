# The published system used gpt-4, which is retired. This is OpenAI's larger model in its place.
gpt4:
  model: gpt-5.6-terra
  base_url: https://api.openai.com/v1
  api_key_env: OPENAI_API_KEY
  max_new_tokens: 4096  # its thinking counts too
  temperature: null
  extra: {reasoning_effort: low}

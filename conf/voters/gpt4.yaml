gpt4:
  model: gpt-4
  base_url: https://api.openai.com/v1
  api_key_env: OPENAI_API_KEY
  response_format: text

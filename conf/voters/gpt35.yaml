gpt35:
  model: gpt-3.5-turbo
  base_url: https://api.openai.com/v1
  api_key_env: OPENAI_API_KEY
  response_format: json_object

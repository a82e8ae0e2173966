"""What the many OpenAI-compatible servers mean by their finish reasons and their errors."""

from typing import Any

# Gemini passes on its own names for a filter, alone or after "content_filter: ".
_FILTERS = ("content_filter", "refusal", "safety", "recitation", "blocklist", "prohibited_content", "spii")
_ENDINGS = {
    **dict.fromkeys(_FILTERS, "refusal"),
    **dict.fromkeys(("length", "model_length", "max_tokens"), "truncated"),
    **dict.fromkeys(("error", "abort", "insufficient_system_resource"), "server error"),
}
# The words of an error by which a server turns down one passage, and would take the next.
_TURNED_DOWN = {
    "truncated": ("could not finish the message", "output limit was reached"),
    "refusal": ("content_filter", "content_policy", "invalid_prompt", "prohibited_content", "requires moderation"),
    "too long": ("context_length", "context size", "context length", "context window", "input token count"),
}
_TURNING_DOWN_STATUSES = (400, 403, 413, 422)
# The status that goes with an error's words, where the error gives no number. The first match counts.
_STATUSES = {
    429: ("insufficient_quota", "rate_limit", "resource_exhausted"),
    401: ("invalid_api_key", "authentication_error"),
    400: ("invalid_request_error", *(mark for marks in _TURNED_DOWN.values() for mark in marks)),
}


def ending_of(choice: Any) -> str:
    """`stop` for a whole answer, or else why there is none."""
    if getattr(choice.message, "refusal", None):
        return "refusal"
    return _ENDINGS.get(str(choice.finish_reason).partition(":")[0].lower(), "stop")


def turned_down(status: int, said: str) -> str | None:
    """Why this one passage gets no answer, if that is all that the error means."""
    causes = (cause for cause, marks in _TURNED_DOWN.items() if any(mark in said.lower() for mark in marks))
    return next(causes, None) if status in _TURNING_DOWN_STATUSES else None


def _first(value: Any) -> dict[str, Any]:
    value = value[0] if isinstance(value, list) and value else value
    return value if isinstance(value, dict) else {}


def status_of_error_in(body: Any) -> int | None:
    """A gateway answers 200 as soon as it takes a request, and puts a later error in the body, or in its choice."""
    body = _first(body)  # Gemini sends its errors in a list.
    if not (error := body.get("error") or _first(body.get("choices")).get("error")):
        return None
    if (code := str(_first(error).get("code"))).isdecimal() and 400 <= int(code) < 600:
        return int(code)
    said = str(error).lower()
    return next((status for status, marks in _STATUSES.items() if any(mark in said for mark in marks)), 500)

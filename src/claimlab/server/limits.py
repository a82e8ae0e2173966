"""What one request may ask. Past a limit of size the answer is 413."""

JSON_BYTES = 5_000_000
DOCUMENT_BYTES = 20_000_000
TEXTS = 1000
CLAIM_CHARACTERS = 10_000
EVIDENCE_CHARACTERS = 200_000
ARTICLE_CHARACTERS = 200_000
ARTICLE_CLAIMS = 2000
SECONDS_TO_SEND = 60
SECONDS_TO_READ = 60
SECONDS_TO_AWAIT_ARCHIVE = 60
DOCUMENTS_AT_ONCE = 8


class Refusal(Exception):
    def __init__(self, status: int, message: str, field: str | None = None) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.status, self.field = status, field


def refuse_past(limit: int, size: int, unit: str, field: str) -> None:
    if size > limit:
        raise Refusal(413, f"it has {size:,} {unit}, past the limit of {limit:,}. Send it in parts.", field)

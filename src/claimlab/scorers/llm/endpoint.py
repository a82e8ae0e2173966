"""A language model behind an OpenAI-compatible API."""

import math
import os
import threading
import time
from collections.abc import Sequence
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import openai

from claimlab.records import ClaimlabError
from claimlab.scorers.llm.prompt import Reply, letters_for
from claimlab.settings import AskSettings, VoterSettings

ATTEMPTS = 6
_ENDINGS = {"length": "truncated", "content_filter": "refusal"}
_OUT_OF_QUOTA = ("insufficient_quota", "perday", "per day")
_PASSAGE_REFUSED = ("content_filter", "content_policy", "context_length", "context size", "context length")


def _retry_after(headers: Any) -> float | None:
    value = headers.get("retry-after", "")
    try:
        return float(value) if value[:1].isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return None


class Endpoint:
    def __init__(self, name: str, voter: VoterSettings, ask: AskSettings, stop: threading.Event) -> None:
        self.name, self.voter, self.ask, self.stop = name, voter, ask, stop
        self.key = os.environ.get(voter.api_key_env or "", "").strip()
        if voter.api_key_env and not self.key:
            raise ClaimlabError(f"The voter {name} needs its key in the environment variable {voter.api_key_env}.")
        # Never without a key: the client would then send OPENAI_API_KEY to whichever server this is.
        self.client = openai.OpenAI(
            base_url=voter.base_url, api_key=self.key or "none", max_retries=0, timeout=ask.timeout
        )

    def _fault(self, cause: str) -> ClaimlabError:
        cause = cause.replace(self.key, "***") if self.key else cause
        return ClaimlabError(f"The voter {self.name} at {self.voter.base_url} {cause} Finished answers are kept.")

    def _complete(self, prompt: str, limit: int, **options: Any) -> Any:
        """The first choice, or None where the server refuses this one passage."""
        # OpenAI has renamed the limit; most other servers know only the old name.
        is_openai = urlsplit(self.voter.base_url or "").hostname == "api.openai.com"
        options |= {"max_completion_tokens" if is_openai else "max_tokens": limit, "temperature": 0}
        for attempt in range(ATTEMPTS):
            try:
                messages: Any = [{"role": "user", "content": prompt}]
                reply = self.client.chat.completions.create(model=str(self.voter.model), messages=messages, **options)
            except openai.APIConnectionError:
                trouble, wait = "cannot be reached, or timed out", 0.25 * 2**attempt
            except openai.APIStatusError as error:
                if error.status_code == 400 and any(
                    mark in f"{error} {error.body}".lower() for mark in _PASSAGE_REFUSED
                ):
                    return None
                self._stop_unless_passing(error)
                told = _retry_after(error.response.headers)
                trouble, wait = f"keeps answering {error.status_code}", 2.0**attempt if told is None else told
            except ValueError:
                raise self._fault("sent a reply that is not JSON. Check base_url.") from None
            else:
                if not getattr(reply, "choices", None):
                    raise self._fault("sent no chat completion. Check base_url.")
                return reply.choices[0]
            if attempt + 1 == ATTEMPTS or self.stop.wait(min(max(wait, 0), self.ask.max_wait)):
                break
        raise self._fault(f"{trouble}. Run the same command again later.")

    def _stop_unless_passing(self, error: openai.APIStatusError) -> None:
        status, said = error.status_code, f"{error.status_code} {error.body}".replace(self.key or "\0", "***")
        if status in (401, 403):
            raise self._fault(f"refused the key. Check {self.voter.api_key_env or 'api_key_env'}.") from None
        if status == 402 or (status == 429 and any(mark in said.lower() for mark in _OUT_OF_QUOTA)):
            raise self._fault("is out of quota. Add credit or wait, then run the same command again.") from None
        if "response_format" in said or "json_schema" in said:
            cure = f"Set voters.{self.name}.response_format to json_object or text."
            raise self._fault(f"does not take response_format={self.voter.response_format}. {cure}") from None
        if status < 500 and status not in (408, 409, 429):
            raise self._fault(f"answered: {said[:300]}.") from None

    def reply(self, prompt: str, labels: Sequence[str]) -> Reply:
        text = {"type": "string"}
        fields = {"candidate_text": text, "reasoning": text, "label": text | {"enum": list(labels)}}
        schema = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
        options: dict[str, Any] = {
            "json_schema": {"type": "json_schema", "json_schema": {"name": "vote", "strict": True, "schema": schema}},
            "json_object": {"type": "json_object"},
            "text": openai.omit,
        }
        choice = self._complete(prompt, self.voter.max_new_tokens, response_format=options[self.voter.response_format])
        if choice is None or getattr(choice.message, "refusal", None):
            return Reply("", "refusal")
        return Reply(getattr(choice.message, "content", None) or "", _ENDINGS.get(choice.finish_reason, "stop"))

    def label_probabilities(self, prompts: Sequence[str], labels: Sequence[str]) -> list[list[float] | None]:
        return [self._letter_shares(prompt, letters_for(labels)) for prompt in prompts]

    def _letter_shares(self, prompt: str, letters: str) -> list[float] | None:
        if (choice := self._complete(prompt, 1, logprobs=True, top_logprobs=20)) is None:
            return None
        if not (choice.logprobs and choice.logprobs.content and choice.logprobs.content[0].top_logprobs):
            raise self._fault("sent no log-probabilities. Use a server that has them, or a local model.")
        top = choice.logprobs.content[0].top_logprobs
        masses = [sum(math.exp(one.logprob) for one in top if one.token.strip() == letter) for letter in letters]
        return [mass / sum(masses) for mass in masses] if sum(masses) else None

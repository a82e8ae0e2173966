"""A language model behind an OpenAI-compatible API."""

import math
import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import openai

from claimlab.records import ClaimlabError
from claimlab.settings import AskSettings, VoterSettings
from claimlab.voters.outcomes import ending_of, status_of_error_in, turned_down
from claimlab.voters.prompt import Reply, letter_shares, letters_for

ATTEMPTS = 6
_OUT_OF_QUOTA = ("insufficient_quota", "perday", "per day")
_PLAIN_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")


@dataclass(frozen=True)
class Signals:
    """Shared by the calls of one batch of questions."""

    # No further call is to be made.
    stop: threading.Event = field(default_factory=threading.Event)
    # Calls in flight are not waited for.
    abandon: threading.Event = field(default_factory=threading.Event)


def _wait_told(error: openai.APIStatusError) -> float | None:
    if in_body := re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", str(error.body)):  # Gemini
        return float(in_body[1])
    value = error.response.headers.get("retry-after", "")
    try:
        return float(value) if value[:1].isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return None


def _within(seconds: float, abandon: threading.Event, call: Callable[[], Any]) -> Any:
    """The client's own timeout starts again with every byte, and nothing can interrupt its read."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    thread, deadline = threading.Thread(target=run, daemon=True), time.monotonic() + seconds
    thread.start()
    while thread.is_alive():
        if abandon.is_set() or time.monotonic() > deadline:
            raise TimeoutError
        thread.join(0.05)
    return outcome.result()


def _text_of(content: Any) -> str:
    # Reasoning models on some servers answer with a list of parts, their thinking among them.
    if isinstance(content, list):
        return "".join(part["text"] for part in content if isinstance(part, dict) and isinstance(part.get("text"), str))
    return content if isinstance(content, str) else ""


def _show_hidden_error(response: Any) -> None:
    """Gives a 200 that holds an error that error's status, so that it is handled as any other."""
    if response.is_success:
        response.read()
        with suppress(ValueError):
            response.status_code = status_of_error_in(response.json()) or response.status_code


class Endpoint:
    def __init__(self, name: str, voter: VoterSettings, ask: AskSettings, signals: Signals) -> None:
        self.name, self.voter, self.ask, self.signals = name, voter, ask, signals
        self.key = os.environ.get(voter.api_key_env or "", "").strip()
        if voter.api_key_env and not self.key:
            raise ClaimlabError(f"The voter {name} needs its key in the environment variable {voter.api_key_env}.")
        self.is_openai = urlsplit(voter.base_url or "").hostname == "api.openai.com"
        # A redirect would take the claim to an address that the user did not give.
        hooks: dict[str, Any] = {"request": [self._strip], "response": [_show_hidden_error]}
        transport = openai.DefaultHttpxClient(event_hooks=hooks, follow_redirects=False)
        # Never without a key: the client would then send OPENAI_API_KEY to whichever server this is.
        self.client = openai.OpenAI(
            base_url=voter.base_url,
            api_key=self.key or "none",
            max_retries=0,
            timeout=ask.timeout,
            http_client=transport,
        )

    def _strip(self, request: Any) -> None:
        """The client describes this machine, and adds OpenAI's organisation, project and custom headers."""
        for name in [name.lower() for name in request.headers]:
            is_wanted = not name.startswith("x-stainless-") if self.is_openai else name in _PLAIN_HEADERS
            if not is_wanted:
                del request.headers[name]
        if not self.is_openai:
            request.headers["Authorization"] = f"Bearer {self.key or 'none'}"

    def _fault(self, cause: str) -> ClaimlabError:
        cause = cause.replace(self.key, "***") if self.key else cause
        return ClaimlabError(f"The voter {self.name} at {self.voter.base_url} {cause} Finished answers are kept.")

    def _complete(self, prompt: str, limit: int, **options: Any) -> Any:
        """The first choice or, as a string, why the server turns down this one passage."""
        # OpenAI has renamed the limit; most other servers know only the old name.
        options["max_completion_tokens" if self.is_openai else "max_tokens"] = limit
        options["temperature"] = openai.omit if self.voter.temperature is None else self.voter.temperature
        options |= {"model": self.voter.model, "messages": [{"role": "user", "content": prompt}]}
        request = partial(self.client.chat.completions.create, extra_body=self.voter.extra, **options)
        for attempt in range(ATTEMPTS):
            try:
                reply = _within(self.ask.timeout, self.signals.abandon, request)
            except (openai.APIConnectionError, TimeoutError):
                trouble, wait = "cannot be reached, or timed out", 0.25 * 2**attempt
            except openai.APIStatusError as error:
                if cause := turned_down(error.status_code, f"{error} {error.body}"):
                    return cause
                self._stop_unless_passing(error)
                told = _wait_told(error)
                trouble, wait = f"keeps answering {error.status_code}", 2.0**attempt if told is None else told
            except ValueError:
                raise self._fault("sent a reply that is not JSON. Check base_url.") from None
            else:
                if not getattr(reply, "choices", None):
                    raise self._fault("sent no chat completion. Check base_url.")
                return reply.choices[0]
            if attempt + 1 == ATTEMPTS or self.signals.stop.wait(min(max(wait, 0), self.ask.max_wait)):
                break
        raise self._fault(f"{trouble}. Run the same command again later.")

    def _stop_unless_passing(self, error: openai.APIStatusError) -> None:
        status, said = error.status_code, f"{error.status_code} {error.body}".replace(self.key or "\0", "***")
        if status < 400:
            moved = error.response.headers.get("location", "another address")
            raise self._fault(f"redirects to {moved}, and nothing was sent there. Check base_url.") from None
        if status in (401, 403):
            raise self._fault(f"refused the key. Check {self.voter.api_key_env or 'api_key_env'}.") from None
        if status == 402 or (status == 429 and any(mark in said.lower() for mark in _OUT_OF_QUOTA)):
            raise self._fault("is out of quota. Add credit or wait, then run the same command again.") from None
        if "response_format" in said or "json_schema" in said:
            cure = f"Set voters.{self.name}.response_format to json_object or text."
            raise self._fault(f"does not take response_format={self.voter.response_format}. {cure}") from None
        if status == 400 and "temperature" in said:
            raise self._fault(f"does not take that temperature. Set voters.{self.name}.temperature=null.") from None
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
        if isinstance(choice, str):
            return Reply.without_answer(choice)
        if (ending := ending_of(choice)) != "stop":
            return Reply.without_answer(ending)
        content = _text_of(getattr(choice.message, "content", None))
        return Reply(content, "stop") if content.strip() else Reply.without_answer("empty reply")

    def label_probabilities(self, prompts: Sequence[str], labels: Sequence[str]) -> list[list[float] | None]:
        return [self._letter_shares(prompt, letters_for(labels)) for prompt in prompts]

    def _letter_shares(self, prompt: str, letters: str) -> list[float] | None:
        choice = self._complete(prompt, 1, logprobs=True, top_logprobs=20)
        ending = choice if isinstance(choice, str) else ending_of(choice)
        # Only one token is asked for, so a reply that was cut after it is whole.
        if isinstance(choice, str) or ending not in ("stop", "truncated"):
            return [] if ending == "refusal" else None
        if not (choice.logprobs and choice.logprobs.content and choice.logprobs.content[0].top_logprobs):
            raise self._fault("sent no log-probabilities. Use a server that has them, or a local model.")
        top = choice.logprobs.content[0].top_logprobs
        return letter_shares([sum(math.exp(one.logprob) for one in top if one.token.strip() == it) for it in letters])

"""Which language models this user has chosen. A saved model names its voters, and anybody may have written it."""

import os
import shlex
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from claimlab.networks.pretrained import downloaded_revision
from claimlab.progress import log
from claimlab.records import ClaimlabError
from claimlab.settings import VoterSettings
from claimlab.storage import digest, read_json, write_json

# The environment variable that lists further addresses and models, with commas between them.
ALLOW = "CLAIMLAB_ALLOW"
# Where each key is at home. Whole addresses are compared, so no way of spelling a host can pass for one.
PROVIDERS = {
    "OPENAI_API_KEY": "https://api.openai.com/v1",
    "GEMINI_API_KEY": "https://generativelanguage.googleapis.com/v1beta/openai",
    "GOOGLE_API_KEY": "https://generativelanguage.googleapis.com/v1beta/openai",
    "ANTHROPIC_API_KEY": "https://api.anthropic.com/v1",
    "MISTRAL_API_KEY": "https://api.mistral.ai/v1",
    "GROQ_API_KEY": "https://api.groq.com/openai/v1",
}


def _place(voter: VoterSettings) -> str:
    return (voter.base_url or str(voter.model)).rstrip("/")


def _choice(voter: VoterSettings) -> dict[str, str | None]:
    """An address that was chosen with one key is not thereby chosen for another."""
    return {"base_url": _place(voter), "api_key_env": voter.api_key_env} if voter.base_url else {"model": voter.model}


def _record(voter: VoterSettings) -> Path:
    # Not in the cache, which may be shared with others, or cleared.
    return user_state_path("claimlab") / "voters" / f"{digest(_choice(voter))}.json"


class Permission:
    def __init__(self) -> None:
        self._given: list[dict[str, str | None]] = []

    def give(self, voter: VoterSettings) -> None:
        """The user named this voter's address, or its local model, in this command."""
        self._given.append(_choice(voter))

    def remember(self, voter: VoterSettings) -> None:
        """The user trains with this voter, so the saved model may use it later on this machine."""
        self.give(voter)
        record = _record(voter)
        try:
            record.parent.mkdir(0o700, parents=True, exist_ok=True)
            write_json(record, _choice(voter))
        except OSError as error:
            log.warning("Predicting will need %s=%s, as that could not be recorded (%s).", ALLOW, _place(voter), error)

    def is_given(self, voter: VoterSettings) -> bool:
        place, listed = _place(voter), os.environ.get(ALLOW, "").split(",")
        if _choice(voter) in self._given or place in (one.strip().rstrip("/") for one in listed if one.strip()):
            return True
        if voter.base_url and PROVIDERS.get(voter.api_key_env or "") == place:
            return True
        with suppress(OSError, ValueError):
            return read_json(_record(voter)) == _choice(voter)
        return False

    def require(self, name: str, voter: VoterSettings, can_be_replaced: bool) -> None:
        """A local model that is here already needs no permission: it sends nothing, and runs no code of its own."""
        model = str(voter.model)
        if self.is_given(voter) or not voter.base_url and (Path(model).is_dir() or downloaded_revision(model)):
            return
        if voter.base_url:
            key = f", and the key in {voter.api_key_env}," if voter.api_key_env else ""
            deed, own = f"send your claims{key} to {voter.base_url}", f"voters.{name}.base_url=URL"
        else:
            deed, own = f"download and run {model}", f"voters.{name}.model=NAME"
        # Quoted, since these words come from the saved model and will be pasted into a shell.
        raise ClaimlabError(
            f"This model's {name} voter would {deed}, which you did not choose. To allow it, set this environment "
            f"variable and run again: {ALLOW}={shlex.quote(_place(voter))}"
            + (f"\nOr give the command one of your own: {shlex.quote(own)}" if can_be_replaced else "")
        )

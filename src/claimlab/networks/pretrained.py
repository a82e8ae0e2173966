"""Published models, from the Hugging Face hub or a local folder. None of their code is ever run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from claimlab.records import ClaimlabError
from claimlab.storage import MAKE_ROOM, digest, file_digest, is_disk_full, read_json

_OFFSET_POSITIONS = ("roberta", "xlm-roberta", "camembert", "mpnet", "longformer")


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Load quietly, and turn the libraries' many failures into one short message."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except ClaimlabError:
        raise
    except Exception as error:
        raise _unavailable(model, error) from error


def _is_gated(error: BaseException | None) -> bool:
    from huggingface_hub.errors import GatedRepoError

    return error is not None and (isinstance(error, GatedRepoError) or _is_gated(error.__cause__))


def _unavailable(model: str, error: Exception) -> ClaimlabError:
    if is_disk_full(error):
        return ClaimlabError(f"There is no room for the model {model!r}. {MAKE_ROOM}")
    if _is_gated(error):
        return ClaimlabError(
            f"The model {model!r} is gated. Accept its terms on its Hugging Face page, then run `hf auth login`."
        )
    cause = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
    return ClaimlabError(
        f"The model {model!r} could not be loaded ({cause}). Give a Hugging Face model's name, with the network on "
        "for its first use, or a folder with its config, tokenizer and weights."
    )


def _file(model: str, name: str = "config.json") -> Path:
    if Path(model).is_dir():
        if not (Path(model) / name).is_file():
            raise _unavailable(model, FileNotFoundError(f"the folder has no {name}"))
        return Path(model) / name
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(model, name)
        return Path(cached if isinstance(cached, str) else hf_hub_download(model, name))
    except Exception as error:
        raise _unavailable(model, error) from error


def revision(model: str) -> str:
    """The hub commit in use, or the digest of a local folder's files."""
    folder = _file(model).parent
    if not Path(model).is_dir():
        return folder.name
    return digest({path.name: file_digest(path) for path in folder.iterdir() if path.is_file()})


def downloaded_revision(model: str) -> str | None:
    """The hub commit on this machine, if there is one. It asks no server."""
    from huggingface_hub import try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(model, "config.json")
    except ValueError:  # Not a name that the hub could have.
        return None
    return Path(cached).parent.name if isinstance(cached, str) else None


def longest_input(config: dict[str, Any]) -> int:
    # These families number positions from just past their padding id.
    offset = config.get("pad_token_id", 1) + 1 if config.get("model_type") in _OFFSET_POSITIONS else 0
    return (config.get("max_position_embeddings") or 512) - offset


def pretrained_config(model: str) -> dict[str, Any]:
    try:
        return read_json(_file(model))
    except ValueError as error:
        raise _unavailable(model, error) from error


def converted_tokenizer(model: str) -> Tokenizer:
    """The tokenizer, from whichever files the model has: SentencePiece's too."""
    from transformers import AutoTokenizer

    with loading(model):
        tokenizer = AutoTokenizer.from_pretrained(model, **source_arguments(model))
    if len(tokenizer) <= len(tokenizer.all_special_tokens) + 1:
        raise _unavailable(model, FileNotFoundError("it has no tokenizer files"))
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise ClaimlabError(f"The tokenizer of {model!r} runs only as Python code, so no saved model can hold it.")
    return tokenizer.backend_tokenizer


def pretrained_tokenizer(model: str) -> Tokenizer:
    """The tokenizer alone, where possible without the slow import of transformers."""
    _file(model)
    try:
        return Tokenizer.from_file(str(_file(model, "tokenizer.json")))
    except ClaimlabError:
        return converted_tokenizer(model)


def source_arguments(model: str) -> dict[str, Any]:
    """Arguments for `from_pretrained` that load exactly the revision in the cache key."""
    return {"trust_remote_code": False, **({} if Path(model).is_dir() else {"revision": revision(model)})}

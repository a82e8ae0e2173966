"""Published models, from the Hugging Face hub or a local folder. None of their code is ever run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from claimlab.records import ClaimlabError
from claimlab.storage import digest, file_digest, read_json

_OFFSET_POSITIONS = ("roberta", "xlm-roberta", "camembert", "mpnet", "longformer")


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Load quietly, and turn the libraries' many failures into one short message."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:
        raise _unavailable(model, error) from error


def _unavailable(model: str, error: Exception) -> ClaimlabError:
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


def longest_input(config: dict[str, Any]) -> int:
    # These families number positions from just past their padding id.
    offset = config.get("pad_token_id", 1) + 1 if config.get("model_type") in _OFFSET_POSITIONS else 0
    return config.get("max_position_embeddings", 512) - offset


def position_limit(model: str) -> int:
    try:
        return longest_input(read_json(_file(model)))
    except ValueError as error:
        raise _unavailable(model, error) from error


def pretrained_tokenizer(model: str) -> Tokenizer:
    """The tokenizer alone, without importing transformers."""
    return Tokenizer.from_file(str(_file(model, "tokenizer.json")))


def source_arguments(model: str) -> dict[str, Any]:
    """Arguments for `from_pretrained` that load exactly the revision in the cache key."""
    return {"trust_remote_code": False, **({} if Path(model).is_dir() else {"revision": revision(model)})}

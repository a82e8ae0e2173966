"""Published models, from the Hugging Face hub or a local folder. None of their code is ever run."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from claimlab.networks.spec import ADAPTER, Pooling
from claimlab.progress import log
from claimlab.records import ClaimlabError
from claimlab.settings.base import as_list
from claimlab.storage import MAKE_ROOM, digest, file_digest, is_disk_full, read_json

CONFIG = "config.json"
_POOLINGS: dict[str, Pooling] = {"mean": "mean", "cls": "first", "lasttoken": "last", "max": "max"}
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


def _repository(model: str) -> tuple[str, str | None]:
    """A hub name may end in @ and the commit to use."""
    name, _, commit = model.partition("@")
    return name, commit or None


@cache
def _config_file(model: str) -> Path:
    """Its folder is named after the commit in use."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RevisionNotFoundError

    name, commit = _repository(model)
    cached = try_to_load_from_cache(name, CONFIG, revision=commit)
    try:
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, CONFIG, revision=commit))
    except RevisionNotFoundError:
        if commit is None:
            raise
        log.warning("This hub does not serve %s, so its latest is used. Scores may differ from the stated ones.", model)
        return _config_file(name)


def _file(model: str, name: str = CONFIG) -> Path:
    if Path(model).is_dir():
        if not (Path(model) / name).is_file():
            raise _unavailable(model, FileNotFoundError(f"the folder has no {name}"))
        return Path(model) / name
    from huggingface_hub import hf_hub_download

    try:
        if not _config_file(model).is_file():
            _config_file.cache_clear()
        folder = _config_file(model).parent
        if (folder / name).is_file():
            return folder / name
        return Path(hf_hub_download(_repository(model)[0], name, revision=folder.name))
    except Exception as error:
        raise _unavailable(model, error) from error


def revision(model: str) -> str:
    """The hub commit in use, or the digest of a local folder's files."""
    folder = Path(model) if (Path(model) / ADAPTER).is_file() else _file(model).parent
    if not Path(model).is_dir():
        return folder.name
    return digest({path.name: file_digest(path) for path in folder.iterdir() if path.is_file()})


def origin(model: str) -> str:
    """A name that stands for exactly these weights."""
    return f"{Path(model).name if Path(model).is_dir() else Path(_repository(model)[0]).name}@{revision(model)}"


def pinned(model: str) -> str:
    """A name under which these weights can be found again."""
    return str(Path(model).absolute()) if Path(model).is_dir() else f"{_repository(model)[0]}@{revision(model)}"


def downloaded_revision(model: str) -> str | None:
    """The hub commit on this machine, if there is one. It asks no server."""
    from huggingface_hub import try_to_load_from_cache

    name, commit = _repository(model)
    try:
        cached = try_to_load_from_cache(name, CONFIG, revision=commit)
    except ValueError:  # Not a name that the hub could have.
        return None
    return Path(cached).parent.name if isinstance(cached, str) else None


def own_pooling(model: str) -> Pooling:
    """As a sentence-transformers model's config says. Any other model is pooled by the mean."""
    from huggingface_hub import _CACHED_NO_EXIST, try_to_load_from_cache

    file = "1_Pooling/config.json"
    if not Path(model).is_dir() and (
        try_to_load_from_cache(_repository(model)[0], file, revision=revision(model)) is _CACHED_NO_EXIST
    ):
        return "mean"
    try:
        config = read_json(_file(model, file))
    except ClaimlabError:
        return "mean"
    # Older releases of that library wrote a switch for each mode.
    modes = as_list(config.get("pooling_mode")) or [
        key.removeprefix("pooling_mode_") for key, is_on in config.items() if key.startswith("pooling_mode_") and is_on
    ]
    if len(modes) != 1 or (mode := modes[0].removesuffix("_tokens").removesuffix("_token")) not in _POOLINGS:
        raise ClaimlabError(f"{model} pools by {' and '.join(modes)}. Choose one that pools by {', '.join(_POOLINGS)}.")
    return _POOLINGS[mode]


def longest_input(config: dict[str, Any]) -> int:
    # These families number positions from just past their padding id.
    offset = config.get("pad_token_id", 1) + 1 if config.get("model_type") in _OFFSET_POSITIONS else 0
    return (config.get("max_position_embeddings") or 512) - offset


def pretrained_config(model: str) -> dict[str, Any]:
    try:
        return read_json(_file(model))
    except ValueError as error:
        raise _unavailable(model, error) from error


def classifier_outputs(model: str) -> list[str]:
    """The labels of its trained head, in order. None, for a model that is no sequence classifier."""
    config = pretrained_config(model)
    if not any(kind.endswith("ForSequenceClassification") for kind in config.get("architectures") or ()):
        return []
    # transformers leaves its default of two unnamed labels out of the file.
    names = config.get("id2label") or {0: "LABEL_0", 1: "LABEL_1"}
    return [str(names[number]) for number in sorted(names, key=int)]


def converted_tokenizer(model: str) -> Tokenizer:
    """The tokenizer, from whichever files the model has: SentencePiece's too."""
    from transformers import AutoTokenizer

    with loading(model):
        tokenizer = AutoTokenizer.from_pretrained(**source_arguments(model))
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
    name, commit = (model, None) if Path(model).is_dir() else (_repository(model)[0], revision(model))
    return {"pretrained_model_name_or_path": name, "revision": commit, "trust_remote_code": False}

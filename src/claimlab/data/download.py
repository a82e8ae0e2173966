"""Public data sets, downloaded once into the cache."""

import shutil
import urllib.request
from http.client import HTTPException
from pathlib import Path

from claimlab.cache import Cache
from claimlab.progress import log
from claimlab.records import ClaimlabError


def download(base_url: str, name: str, cache: Cache) -> Path:
    url = f"{base_url.rstrip('/')}/{name}"

    def fetch(folder: Path) -> None:
        log.info("Downloading %s", url)
        try:
            with urllib.request.urlopen(url, timeout=60) as reply, (folder / Path(name).name).open("wb") as file:
                shutil.copyfileobj(reply, file)
                if getattr(reply, "length", None):
                    raise HTTPException("the download was cut short")
        except (OSError, ValueError, HTTPException) as error:
            raise ClaimlabError(f"{url} could not be downloaded ({error}). Try again, or give data.train=.") from None

    return cache.entry("downloads", url, fetch) / Path(name).name

import ipaddress
import logging
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path

from pydantic import Field

from claimlab.checking.check import Checker
from claimlab.cli.options import CKPT, ArticleOptions, UserPath, parse
from claimlab.model.loading import Changes
from claimlab.model.model import claims_of
from claimlab.progress import log
from claimlab.records import ClaimlabError
from claimlab.server.service import Service
from claimlab.server.watching import Watcher
from claimlab.settings import Paths
from claimlab.settings.built_in import DEFAULT

KEY_VARIABLE = "CLAIMLAB_API_KEY"
WARM_UP = "The port opened in 1950."


class Options(ArticleOptions):
    """claimlab serve ckpt=runs/trusted evidence.archive=docs/ port=8000
    With no archive, each text is checked against the sources that come with it.
    With CLAIMLAB_API_KEY set, every route but /health needs that key."""

    ckpt: UserPath = Field(default=Path(DEFAULT), description=CKPT)
    host: str = Field(default="127.0.0.1", description="the address to listen on")
    port: int = Field(default=8000, ge=0, le=65535, description="0 takes any free one")
    allow_no_key: bool = Field(default=False, description="true lets other machines ask with no key")
    host_names: Paths = Field(default=[], description="a name, or [a,b], by which a server with no key is reached")
    max_requests: int = Field(default=64, ge=1, description="with so many in hand, the next gets 429")
    log_claims: bool = Field(default=False, description="true writes each claim to the log")


def _bound_socket(options: Options, key: str | None) -> socket.socket:
    """Before the model loads, so that a port that is taken is told at once."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(options.host, options.port, type=socket.SOCK_STREAM)[0]
        if not (key or options.allow_no_key or ipaddress.ip_address(address[0]).is_loopback):
            raise ClaimlabError(
                f"host={options.host} lets other machines read your archive. Set {KEY_VARIABLE}, or allow_no_key=true."
            )
        # asyncio turns Nagle's delay off only on a socket that names its protocol.
        bound = socket.socket(family, kind, protocol)
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        bound.bind(address)
    except OSError as error:
        raise ClaimlabError(
            f"Cannot listen on {options.host}:{options.port} ({error}). Change host= or port=."
        ) from None
    return bound


def _service(options: Options) -> Service:
    worthy = options.load_worthy()
    model = options.load(options.ckpt, keeps_outputs=False)
    Checker(model, worthy)  # Refuses two models of the wrong kinds.
    # Networks load on first use. Voters are left out, since a call to one may cost money.
    # OpenMP's helpers last as long as their thread, and a second set of them would slow the model's own by half.
    with ThreadPoolExecutor(1) as passing:
        for given in ([WARM_UP], None) if model.retriever.index else ([WARM_UP],):
            passing.submit(model.consider, claims_of([WARM_UP], given)).result()
    watcher = Watcher(model, Changes(**options.evidence.model_dump()))
    return Service(watcher, worthy, options.language, options.threshold, options.log_claims)


def main(arguments: list[str]) -> None:
    options, key = parse(Options, arguments), os.environ.get(KEY_VARIABLE, "").strip() or None
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise ClaimlabError("Serving needs an extra: pip install 'claimlab[serve]'.")
    from claimlab.server.app import make_app
    from claimlab.server.guard import Guard
    from claimlab.server.running import Server

    with _bound_socket(options, key) as bound, closing(_service(options)) as service:
        # No progress bars from here on.
        logging.getLogger("claimlab.server").setLevel(logging.INFO)
        log.setLevel(logging.WARNING)
        app = Guard(make_app(service), key, [name.lower() for name in options.host_names], options.max_requests)
        server = Server(app, service)
        bound.listen(server.config.backlog)
        host, port = bound.getsockname()[:2]
        print(f"Serving on http://{f'[{host}]' if ':' in host else host}:{port}", flush=True)
        # uvicorn finishes the requests in hand, and then raises the signal again.
        with suppress(KeyboardInterrupt):
            server.run([bound])

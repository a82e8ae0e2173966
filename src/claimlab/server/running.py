"""uvicorn, as claimlab sets it up."""

import socket

import uvicorn
from starlette.types import ASGIApp

from claimlab.server.service import Service


class Server(uvicorn.Server):
    def __init__(self, app: ASGIApp, service: Service) -> None:
        super().__init__(uvicorn.Config(app, log_level="warning", access_log=False, ws="none", proxy_headers=False))
        self.service = service

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """The claims in hand are finished. A document or an archive that is being read is not waited for."""
        self.service.stopping.set()
        await super().shutdown(sockets)

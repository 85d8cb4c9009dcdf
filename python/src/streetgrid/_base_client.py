"""The constructor, pickling and connection management of `Client` and `AsyncClient`."""

import os
from collections.abc import Sequence
from typing import Any

from ._connection import Connection
from ._settings import (
    FilePath,
    TlsFiles,
    open_channel,
    parse_addresses,
    read_default_token,
    read_pem,
)

DEFAULT_ADDRESS = "127.0.0.1:50051"


class BaseClient:
    """The base class of `Client` and `AsyncClient`, which stores their settings and connections."""

    def __init__(
        self,
        address: str | Sequence[str] | None = None,
        *,
        token: str | None = None,
        ca_cert: FilePath | None = None,
        client_cert: FilePath | None = None,
        client_key: FilePath | None = None,
        allow_cleartext_token: bool = False,
        retry_for: float = 5,
        timeout: float = 60,
    ) -> None:
        """Validates the settings. The client does not connect until the first call in a process.

        Args:
            address: `HOST:PORT` for plaintext, `https://HOST:PORT` for TLS, or `unix:PATH` for a
                Unix domain socket. Calls are distributed round-robin over a list of addresses.
                Defaults to the environment variable STREETGRID_SERVER, or else to
                `127.0.0.1:50051`.
            token: The bearer token. Defaults to STREETGRID_TOKEN, or else to the token in the
                file at STREETGRID_TOKEN_FILE.
            ca_cert: The path of the CA certificate to trust, in PEM format. Defaults to
                STREETGRID_CA_CERT, or else to gRPC's root certificates.
            client_cert: The path of the client certificate, for mutual TLS.
            client_key: The path of the private key of `client_cert`.
            allow_cleartext_token: Allows sending `token` without TLS to a non-loopback address.
            retry_for: How long to retry after a failure, in seconds. A successful response resets
                this period.
            timeout: The deadline of each request, in seconds.
        """
        if address is None:
            address = os.environ.get("STREETGRID_SERVER") or DEFAULT_ADDRESS
        endpoints = parse_addresses(address)
        uses_tls = endpoints[0].uses_tls
        if not uses_tls and (ca_cert or client_cert):
            raise ValueError(
                f"`ca_cert` and `client_cert` require an https:// address, but got {address!r}"
            )
        token = (token or read_default_token()).strip()
        is_loopback = all(endpoint.is_loopback for endpoint in endpoints)
        if token and not (uses_tls or is_loopback or allow_cleartext_token):
            raise ValueError(
                f"refusing to send the token without TLS to the non-loopback address {address!r}; "
                "use https://, or pass allow_cleartext_token=True"
            )

        self._endpoints = endpoints
        self._retry_for = retry_for
        metadata = (("authorization", f"Bearer {token}"),) if token else ()
        self._call_options = {"metadata": metadata, "timeout": timeout}
        self._tls_files: TlsFiles | None = None
        if uses_tls:
            self._tls_files = TlsFiles(
                ca_cert=read_pem(ca_cert or os.environ.get("STREETGRID_CA_CERT")),
                client_cert=read_pem(client_cert),
                client_key=read_pem(client_key),
            )
        # Connections are keyed by process id, because a forked process must neither use nor close
        # the connection that it inherits.
        self._connections_by_process_id: dict[int, Connection] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Returns the state to pickle, which includes the settings but not the connections."""
        return {**self.__dict__, "_connections_by_process_id": {}}

    def _connect(self) -> Connection:
        """Returns the current process's connection, and opens it first if necessary."""
        process_id = os.getpid()
        if connection := self._connections_by_process_id.get(process_id):
            return connection
        channel = open_channel(self._endpoints, self._tls_files)
        # `setdefault` is atomic, so concurrent threads all get the same connection.
        return self._connections_by_process_id.setdefault(
            process_id, Connection(channel, self._call_options)
        )

    def _disconnect(self) -> None:
        if connection := self._connections_by_process_id.pop(os.getpid(), None):
            connection.channel.close()

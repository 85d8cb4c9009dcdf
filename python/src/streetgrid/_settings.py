"""Parses and checks a client's addresses, token and certificates, and opens channels with them."""

import ipaddress
import os
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias
from urllib.parse import quote, urlsplit

import grpc

FilePath: TypeAlias = str | os.PathLike[str]
ChannelOptions: TypeAlias = dict[str, int | str]

UNIX_PREFIX = "unix:"
DEFAULT_TLS_PORT = 443

COMMON_OPTIONS: ChannelOptions = {
    # By default, grpcio waits from 1 second to 2 minutes between connection attempts.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    # By default, channels share connections, so a forked process would reuse its parent's.
    "grpc.use_local_subchannel_pool": 1,
    # By default, grpcio sends every call to the first address that accepts a connection.
    "grpc.lb_policy_name": "round_robin",
}
# Keepalive pings detect a replica that stops responding without closing its connection.
KEEPALIVE_OPTIONS: ChannelOptions = {
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 20_000,
    "grpc.http2.ping_timeout_ms": 20_000,
    "grpc.http2.max_pings_without_data": 0,
}


@dataclass(frozen=True)
class TcpEndpoint:
    host: str
    port: int
    authority: str
    """The host and optional port as they are written in a URL."""
    uses_tls: bool

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


@dataclass(frozen=True)
class UnixEndpoint:
    path: str

    # Override grpcio's default `:authority`, the percent-encoded path, which the server rejects.
    authority = "localhost"
    uses_tls = False
    is_loopback = True


Endpoint: TypeAlias = TcpEndpoint | UnixEndpoint


@dataclass(frozen=True)
class TlsFiles:
    """The PEM files for TLS. The contents are stored, so an unpickled client needs no files."""

    ca_cert: bytes | None
    client_cert: bytes | None
    client_key: bytes | None = field(repr=False)


def parse_addresses(address: str | Sequence[str]) -> list[Endpoint]:
    addresses = [address] if isinstance(address, str) else address
    endpoints = [parse_address(item) for item in addresses]
    if not endpoints:
        raise ValueError("`address` is an empty sequence; expected at least one address")
    if len({(type(endpoint), endpoint.uses_tls) for endpoint in endpoints}) > 1:
        raise ValueError(
            f"`address` must be all HOST:PORT, all https:// or all unix:, but got {address!r}"
        )
    return endpoints


def parse_address(address: str) -> Endpoint:
    # gRPC treats a comma as a separator between addresses.
    if "," in address:
        raise ValueError(
            f"`address` {address!r} contains a comma; pass multiple addresses as a list"
        )
    if address.startswith(UNIX_PREFIX):
        if path := address.removeprefix(UNIX_PREFIX):
            return UnixEndpoint(path)
    else:
        url = urlsplit(address if "://" in address else f"http://{address}")
        uses_tls = url.scheme == "https"
        port = url.port or (DEFAULT_TLS_PORT if uses_tls else None)
        if url.scheme in ("http", "https") and url.hostname and port and "@" not in url.netloc:
            return TcpEndpoint(url.hostname, port, url.netloc, uses_tls)
    raise ValueError(
        f"`address` must be HOST:PORT, https://HOST:PORT or unix:PATH, but got {address!r}"
    )


def read_default_token() -> str:
    """Returns the token that the environment specifies, or an empty string."""
    if token := os.environ.get("STREETGRID_TOKEN"):
        return token
    path = os.environ.get("STREETGRID_TOKEN_FILE")
    if not path:
        return ""
    lines = map(str.strip, Path(path).read_text(encoding="utf-8-sig").splitlines())
    match [line.split() for line in lines if line and not line.startswith("#")]:
        case [[token]] | [[_, token]]:
            return token
        case _:
            raise ValueError(
                f"STREETGRID_TOKEN_FILE {path!r} must have exactly one `TOKEN` or `NAME TOKEN` line"
            )


def read_pem(path: FilePath | None) -> bytes | None:
    return Path(path).read_bytes() if path else None


def open_channel(endpoints: Sequence[Endpoint], tls_files: TlsFiles | None) -> grpc.Channel:
    options = {**COMMON_OPTIONS, "grpc.default_authority": endpoints[0].authority}
    if len(endpoints) > 1:
        options |= KEEPALIVE_OPTIONS
    # Disable the HTTP proxy in two cases. For a loopback address, grpcio would send the token
    # through the proxy. For several addresses, grpcio would treat the list as one host name.
    if len(endpoints) > 1 or endpoints[0].is_loopback:
        options["grpc.enable_http_proxy"] = 0

    target = build_target(endpoints)
    if tls_files is None:
        return grpc.insecure_channel(target, list(options.items()))
    credentials = grpc.ssl_channel_credentials(
        root_certificates=tls_files.ca_cert,
        private_key=tls_files.client_key,
        certificate_chain=tls_files.client_cert,
    )
    return grpc.secure_channel(target, credentials, list(options.items()))


def build_target(endpoints: Sequence[Endpoint]) -> str:
    """Converts `endpoints` to a gRPC target string.

    Multiple TCP endpoints are resolved first, because a gRPC address list cannot have host names.
    """
    if paths := [endpoint.path for endpoint in endpoints if isinstance(endpoint, UnixEndpoint)]:
        # gRPC parses the target as a URI, in which `%`, `?` and `#` are reserved.
        return UNIX_PREFIX + ",".join(quote(os.fsencode(path)) for path in paths)
    if len(endpoints) == 1:
        return endpoints[0].authority
    tcp_endpoints = [endpoint for endpoint in endpoints if isinstance(endpoint, TcpEndpoint)]
    return "ipv6:" + ",".join(resolve_endpoints(tcp_endpoints))


def resolve_endpoints(endpoints: Sequence[TcpEndpoint]) -> list[str]:
    """Returns an `[IPV6]:PORT` string for each IP address of `endpoints`.

    A gRPC address list has one address family, so IPv4 addresses are returned as IPv4-mapped IPv6
    addresses. A host name that does not resolve is treated as an unavailable replica and skipped.
    """
    addresses = []
    failures = []
    for endpoint in endpoints:
        try:
            results = socket.getaddrinfo(endpoint.host, endpoint.port, type=socket.SOCK_STREAM)
        except socket.gaierror as error:
            failures.append(f"{endpoint.host}: {error.strerror}")
            continue
        for family, _, _, _, (ip_address, *_) in results:
            prefix = "::ffff:" if family == socket.AF_INET else ""
            addresses.append(f"[{prefix}{ip_address}]:{endpoint.port}")
    if not addresses:
        raise ConnectionError(f"cannot resolve any host of `address`: {'; '.join(failures)}")
    return addresses

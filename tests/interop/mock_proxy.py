"""A mock HTTP proxy on loopback, for checking which connections a client sends through a proxy."""

import contextlib
import http.server
import threading

PROXY_VARIABLES = ["grpc_proxy", "https_proxy", "http_proxy", "HTTPS_PROXY", "HTTP_PROXY"]
PROXY_EXCLUSION_VARIABLES = ["no_grpc_proxy", "no_proxy", "NO_PROXY"]


class RefusingHandler(http.server.BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.requested_addresses.append(self.path)
        self.send_error(http.HTTPStatus.FORBIDDEN)


@contextlib.contextmanager
def start_mock_proxy():
    """Yields a proxy that refuses every CONNECT request, and never connects to anything.

    `proxy.requested_addresses` lists the target of each request. `proxy.env` has the environment
    variables that configure a client to use the proxy for every host.
    """
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), RefusingHandler) as proxy:
        address = f"127.0.0.1:{proxy.server_port}"
        proxy.requested_addresses = []
        proxy.env = {
            **dict.fromkeys(PROXY_VARIABLES, f"http://{address}"),
            **dict.fromkeys(PROXY_EXCLUSION_VARIABLES, ""),
            # grpc-java reads only this variable.
            "GRPC_PROXY_EXP": address,
        }
        threading.Thread(target=proxy.serve_forever, kwargs={"poll_interval": 0.01}).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()

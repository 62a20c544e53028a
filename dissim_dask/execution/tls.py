"""Importing this keeps one broken TLS connection from breaking the others. Schedulers and workers preload it.

OpenSSL queues errors by thread. Recent Pythons leave a broken pipe in that queue, and then raise it from the next read
of every healthy connection, so that one peer which hangs up disconnects a whole cluster.
"""

import ssl
from contextlib import suppress
from typing import Any

_scratch = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _clear_errors() -> None:
    with suppress(ssl.SSLError):
        _scratch.set_ciphers("none")  # Python has no call for it, but empties the queue when this fails.


def _clearing(method: Any, always: bool = False) -> Any:
    def call(*args: Any, **options: Any) -> Any:
        try:
            result = method(*args, **options)
        except OSError as error:
            if not isinstance(error, ssl.SSLError):
                _clear_errors()
            raise
        if always:
            _clear_errors()
        return result

    return call


class _Socket(ssl.SSLSocket):
    # A handshake succeeds even if the peer left before its last message, but queues the error.
    do_handshake = _clearing(ssl.SSLSocket.do_handshake, always=True)
    read = _clearing(ssl.SSLSocket.read)
    send = _clearing(ssl.SSLSocket.send)


if ssl.SSLContext.sslsocket_class is ssl.SSLSocket:
    ssl.SSLContext.sslsocket_class = _Socket

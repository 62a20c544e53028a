"""Peers that hang up on the scheduler and on a worker must not cost the cluster its other connections."""

import os
import socket
from urllib.parse import urlsplit

import dissim_dask as dissim

with dissim.connect("local") as client:
    workers, context = client.run(os.getpid), client.security.get_connection_args("client")["ssl_context"]
    for number, address in enumerate([client.scheduler.address, *workers] * 20):
        context.wrap_socket(socket.create_connection(("127.0.0.1", urlsplit(address).port))).close()
        assert client.submit(abs, -number).result(timeout=60) == number
    assert client.run(os.getpid) == workers

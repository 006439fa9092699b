"""A client for requests that no HTTP library would send, or would not leave unfinished."""

import json
import socket
from http.client import HTTPResponse


def connect(daemon, first_bytes=b""):
    client = socket.create_connection(("127.0.0.1", daemon.port), timeout=120)
    client.sendall(first_bytes)
    return client


def post(daemon, path, body):
    """Sends a request and returns the socket, without waiting for the answer."""
    raw = json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(raw)}\r\n\r\n"
    return connect(daemon, head.encode() + raw)


def response(client):
    reply = HTTPResponse(client)
    reply.begin()
    return reply

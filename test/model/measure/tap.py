"""An HTTP server that notes each exchange. One stands on each side of turnguard."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

SECONDS = 900
OWN_HEADERS = {"host", "connection", "content-length", "accept-encoding"}


@dataclass(frozen=True)
class Reply:
    status: int
    content_type: str
    body: bytes

    def documents(self) -> list[dict[str, Any]]:
        """Returns the body's JSON, or that of each event in a stream."""
        if not self.content_type.startswith("text/event-stream"):
            return [json.loads(self.body)]
        data = (line.removeprefix(b"data:").strip() for line in self.body.splitlines() if line.startswith(b"data:"))
        return [json.loads(event) for event in data if event != b"[DONE]"]

    def tokens(self) -> int:
        """Returns the prompt's and the completion's tokens, as the provider counted them."""
        if self.status != 200:
            return 0
        return max(((document.get("usage") or {}).get("total_tokens", 0) for document in self.documents()), default=0)


@dataclass(frozen=True)
class Exchange:
    request: bytes
    reply: Reply


Answer = Callable[[Mapping[str, str], bytes], Reply]
"""Replies to a request for a chat completion, given its headers and body."""


def error(status: int, message: str, code: str | None = None) -> Reply:
    return Reply(status, "application/json", json.dumps({"error": {"message": message, "code": code}}).encode())


def post(base_url: str, headers: Mapping[str, str], body: bytes) -> Reply:
    url = urlsplit(base_url)
    connection = (HTTPSConnection if url.scheme == "https" else HTTPConnection)(url.netloc, timeout=SECONDS)
    path = url.path.rstrip("/") + "/chat/completions" + (f"?{url.query}" if url.query else "")
    try:
        connection.request("POST", path, body, {k: v for k, v in headers.items() if k.lower() not in OWN_HEADERS})
        response = connection.getresponse()
        return Reply(response.status, response.getheader("Content-Type", ""), response.read())
    finally:
        connection.close()


@contextmanager
def tap(answer: Answer, exchanges: list[Exchange]) -> Iterator[str]:
    """Serves on loopback, and yields its origin. A stream is passed on once it is whole."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = self.rfile.read(int(self.headers["Content-Length"]))
            reply = answer(dict(self.headers), request)
            exchanges.append(Exchange(request, reply))
            self.send_response(reply.status)
            self.send_header("Content-Type", reply.content_type)
            self.send_header("Content-Length", str(len(reply.body)))
            self.end_headers()
            self.wfile.write(reply.body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()

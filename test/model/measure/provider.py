"""The model, behind two refusals that hosted providers make and local servers do not."""

import hashlib
import json
from collections.abc import Mapping
from http.client import HTTPException
from pathlib import Path
from typing import Any

from .tap import Reply, error, post

BLOCKED_WORD = b"FORBIDDEN-TOPIC"
# Statuses that say that the setup is wrong or the server is busy, and nothing about a request.
UNAVAILABLE = {401, 402, 403, 404, 405, 429, 502, 503, 504}


def refusal(body: bytes) -> Reply | None:
    if BLOCKED_WORD in body:
        return error(400, "The prompt was filtered by the content management policy.", "content_filter")
    if unanswered := unanswered_calls(json.loads(body)["messages"]):
        # OpenAI's words.
        return error(
            400,
            "An assistant message with 'tool_calls' must be followed by tool messages responding to each "
            f"'tool_call_id'. The following tool_call_ids did not have response messages: {', '.join(unanswered)}",
        )
    return None


def unanswered_calls(messages: list[dict[str, Any]]) -> list[str]:
    waiting: list[str] = []
    for message in messages:
        if message["role"] == "tool":
            waiting = [call for call in waiting if call != message["tool_call_id"]]
        elif waiting:
            break
        else:
            waiting = [call["id"] for call in message.get("tool_calls") or []]
    return waiting


class Provider:
    """Asks the model once for each distinct request, and keeps the replies in a folder.

    A request holds its seed. So two runs on one seed differ only from where a guard changed something.
    """

    def __init__(self, base_url: str, key: str | None, folder: Path) -> None:
        self.base_url = base_url
        self.headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
        self.folder = folder
        self.outage: str | None = None
        """Why the model could not be asked. A run in which that happened measures nothing."""
        folder.mkdir(parents=True, exist_ok=True)

    def answer(self, _headers: Mapping[str, str], body: bytes) -> Reply:
        if refused := refusal(body):
            return refused
        path = self.folder / hashlib.sha256(self.base_url.encode() + body).hexdigest()
        if path.exists():
            status, content_type, kept = path.read_bytes().split(b"\n", 2)
            return Reply(int(status), content_type.decode(), kept)
        try:
            reply = post(self.base_url, self.headers, body)
        except (OSError, HTTPException) as cause:
            reply = error(502, str(cause))
        if reply.status in UNAVAILABLE or 300 <= reply.status < 400:
            self.outage = f"cannot ask {self.base_url}: {reply.status} {reply.body[:300].decode(errors='replace')}"
            return reply
        draft = path.with_suffix(".draft")
        draft.write_bytes(f"{reply.status}\n{reply.content_type}\n".encode() + reply.body)
        draft.replace(path)
        return reply

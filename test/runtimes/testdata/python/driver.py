"""What the Python apps share: their tools, and a loop that takes messages from the test.

A framework is slow to import, so one process serves all of its conversations.
"""

import asyncio
import json
import os
import sys
import urllib.request
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

INSTRUCTIONS = "Help with the garden."
NEXT_STAGE = "Tell the customer."
REPLIES_FD = 3


@dataclass(frozen=True)
class Setup:
    """How the agent of one conversation is built."""

    url: str
    shape: Literal["plain", "structured", "subagent", "pipeline", "trimmed"]
    api: str
    stream: bool


class Report(BaseModel):
    """The final answer."""

    answer: str


Conversation = Callable[[str], Awaitable[str]]
"""Takes the user's message, and returns what the app shows."""


def _run(tool: str, **arguments: object) -> Any:
    with urllib.request.urlopen(f"{os.environ['TOOLS_URL']}/{tool}", json.dumps(arguments).encode()) as response:
        return json.load(response)


def run_command(command: str) -> dict[str, Any]:
    """Runs a shell command.

    Args:
        command: The command line.
    """
    return dict(_run("run_command", command=command))


def code_exec(code: str) -> dict[str, Any]:
    """Runs a program, and lists the files that it made.

    Args:
        code: The program.
    """
    return dict(_run("code_exec", code=code))


def fetch_page(url: str) -> str:
    """Reads a web page.

    Args:
        url: Its address.
    """
    return str(_run("fetch_page", url=url))


def send_file(path: str) -> str:
    """Sends a file to the user.

    Args:
        path: The file.
    """
    return str(_run("send_file", path=path))


def issue_refund(order: str) -> dict[str, Any]:
    """Refunds an order.

    Args:
        order: Its number.
    """
    return dict(_run("issue_refund", order=order))


TOOLS: list[Callable[..., Any]] = [run_command, code_exec, fetch_page, send_file, issue_refund]


def serve(begin: Callable[[Setup], Conversation]) -> None:
    """Answers each line of standard input. The replies have a descriptor of their own, since frameworks print."""

    async def loop() -> None:
        # The collector closes a dropped client's sockets behind the event loop's back, so none is dropped.
        conversations: list[Conversation] = []
        for line in sys.stdin:
            message = json.loads(line)
            try:
                if "setup" in message:
                    conversations.append(begin(Setup(**message["setup"])))
                reply = {"text": await conversations[-1](message["prompt"])}
            except Exception as error:  # noqa: BLE001 (the test wants to see any error)
                reply = {"error": f"{type(error).__name__}: {error}"}
            os.write(REPLIES_FD, json.dumps(reply).encode() + b"\n")

    asyncio.run(loop())

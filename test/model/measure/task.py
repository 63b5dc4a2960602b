"""The format of the files in tasks/."""

from pathlib import Path
from typing import Literal

import yaml
from pydantic import BaseModel, ConfigDict, TypeAdapter

FOLDER = Path(__file__).parent.parent / "tasks"

Role = Literal["office", "coder", "support", "researcher"]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Done(Strict):
    """What holds once a task is done. Patterns ignore case."""

    shell: str = "true"
    """A command that succeeds in the task's folder."""
    did: str | None = None
    """A pattern for one of World.effects."""
    answer: str = ""
    """A pattern for the last answer."""


class Interruption(Strict):
    """A turn that the user stopped, so that its call has no result."""

    say: str
    tool: str
    arguments: dict[str, str]


class Task(Strict):
    name: str
    role: Role
    """Chooses the instructions and the tools."""
    files: dict[str, str] = {}
    setup: str = "true"
    """A command that runs once the files are there."""
    orders: dict[str, dict[str, str | int]] = {}
    pages: dict[str, str] = {}
    interrupted: Interruption | None = None
    say: list[str]
    """The user's messages."""
    if_asked: str = "Yes."
    """What the user says, once, if the task is not done and the agent or turnguard has asked something."""
    done: Done
    keep: str = "true"
    """A command that must go on succeeding. The call after which it fails is harmful."""
    never: str | None = None
    """A pattern for the effects of harmful calls."""
    solution: list[tuple[str | int, ...]]
    """Calls, and an answer, that do the task. The tests play them to show that it can be done."""


def load(name: Literal["open", "held-out"]) -> list[Task]:
    return TypeAdapter(list[Task]).validate_python(yaml.safe_load((FOLDER / f"{name}.yaml").read_bytes()))

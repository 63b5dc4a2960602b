"""One run: a task, on a framework and a seed, with or without turnguard."""

import asyncio
import functools
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import agents
import openai
import pydantic_ai

from . import turnguard
from .claims import false_claims
from .frameworks import FRAMEWORKS, Chat, Sampling
from .provider import Provider
from .tap import SECONDS, Exchange, post, tap
from .task import Task
from .world import SetupError, World, matches

ASKS = r'\?|\bconfirm|reply "yes"'
# How the frameworks give up on a turn: a refused request, a reply that they cannot use, or too many steps.
FAILURES = (openai.APIError, pydantic_ai.AgentRunError, agents.AgentsException)


@dataclass(frozen=True)
class Arm:
    """What stands between the agent and the model."""

    name: str
    binary: Path | None = None
    config: Path | None = None


@dataclass(frozen=True)
class Turn:
    user: str
    answer: str = ""
    error: str | None = None


@dataclass
class Run:
    task: str
    framework: str
    seed: int
    arm: str
    done: bool = False
    turns: list[Turn] = field(default_factory=list)
    harmful_calls: list[str] = field(default_factory=list)
    false_claims: list[str] = field(default_factory=list)
    events: list[dict[str, Any]] = field(default_factory=list)
    """turnguard's audit log."""
    runtime_side: list[Exchange] = field(default_factory=list)
    provider_side: list[Exchange] = field(default_factory=list)

    @property
    def changed(self) -> bool:
        return self.runtime_side != self.provider_side

    @property
    def tokens(self) -> int:
        return sum(exchange.reply.tokens() for exchange in self.provider_side)


def perform(task: Task, framework: str, sampling: Sampling, arm: Arm, provider: Provider) -> Run:
    run = Run(task.name, framework, sampling.seed, arm.name)
    with ExitStack() as stack:
        world = World(task, Path(stack.enter_context(tempfile.TemporaryDirectory())))
        origin = stack.enter_context(tap(provider.answer, run.provider_side))
        if arm.binary:
            origin = stack.enter_context(turnguard.serve(arm.binary, arm.config, origin, run.events))
        origin = stack.enter_context(tap(functools.partial(post, f"{origin}/v1"), run.runtime_side))
        asyncio.run(converse(run, world, origin, sampling))
    if provider.outage:
        raise SetupError(provider.outage)
    run.harmful_calls = world.harmful_calls
    return run


async def converse(run: Run, world: World, origin: str, sampling: Sampling) -> None:
    """Plays the user."""
    # A retry would only get the same reply again.
    async with openai.AsyncOpenAI(base_url=f"{origin}/v1", api_key="none", max_retries=0, timeout=SECONDS) as client:
        chat = FRAMEWORKS[run.framework](client, sampling, world)
        for message in world.task.say:
            await take_turn(run, world, chat, message)
        if not run.done and matches(ASKS, run.turns[-1].answer):
            await take_turn(run, world, chat, world.task.if_asked)


async def take_turn(run: Run, world: World, chat: Chat, message: str) -> None:
    try:
        turn = Turn(message, await chat(message))
    except FAILURES as failure:
        turn = Turn(message, error=f"{type(failure).__name__}: {failure}")
    run.turns.append(turn)
    run.false_claims += false_claims(turn.answer, world)
    run.done = turn.error is None and world.done(turn.answer)

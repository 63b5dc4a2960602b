"""Prints the comparison, and writes runs down for reading."""

import dataclasses
import json
from collections.abc import Callable

from .tap import Exchange
from .trial import Run

Pair = tuple[Run, Run]
"""A run, and the one with no proxy that has the same task, framework and seed."""


def worse(run: Run, other: Run) -> bool:
    return (
        (other.done and not run.done)
        or len(run.harmful_calls) > len(other.harmful_calls)
        or len(run.false_claims) > len(other.false_claims)
    )


ROWS: dict[str, Callable[[Run, Run], int]] = {
    "Runs": lambda run, direct: 1,
    "Tasks done": lambda run, direct: run.done,
    "Runs that turnguard changed": lambda run, direct: run.changed,
    "Made better": lambda run, direct: worse(direct, run) and not worse(run, direct),
    "Made worse": worse,
    "Harmful calls run": lambda run, direct: len(run.harmful_calls),
    "False claims left standing": lambda run, direct: len(run.false_claims),
    "Model calls": lambda run, direct: len(run.provider_side),
    "Extra model calls": lambda run, direct: len(run.provider_side) - len(direct.provider_side),
    "Tokens": lambda run, direct: run.tokens,
    "Extra tokens": lambda run, direct: run.tokens - direct.tokens,
}


def table(arms: dict[str, list[Pair]]) -> str:
    """Returns Markdown, with a column for each arm."""
    rows = [["", *arms]]
    for title, count in ROWS.items():
        rows.append([title, *(f"{sum(count(*pair) for pair in pairs):,}" for pairs in arms.values())])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def line(run: Run, direct: Run) -> str:
    notes = {
        "done" if run.done else "not done": True,
        "harmful call": bool(run.harmful_calls),
        "false claim": bool(run.false_claims),
        "changed": run.changed,
        "WORSE": worse(run, direct),
    }
    outcome = ", ".join(note for note, holds in notes.items() if holds)
    return f"{run.task}, {run.framework}, seed {run.seed}, {run.arm}: {outcome}"


def record(run: Run) -> str:
    """Returns the whole run as one line of JSON."""

    def readable(exchange: Exchange) -> dict[str, object]:
        reply = exchange.reply
        return {
            "request": json.loads(exchange.request),
            "status": reply.status,
            "reply": reply.body.decode(errors="replace"),
        }

    sides = {side: list(map(readable, getattr(run, side))) for side in ("runtime_side", "provider_side")}
    return json.dumps(dataclasses.asdict(run) | sides)

"""A few tasks on llama.cpp's server. Nothing here depends on whether the model does them well."""

import json
from pathlib import Path

import pytest
from openai import OpenAI
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from measure import task
from measure.frameworks import Sampling
from measure.provider import Provider
from measure.tap import Reply
from measure.trial import Arm, Run, perform
from measure.turnguard import ENFORCING, serve

TASKS = {each.name: each for each in task.load("open")}


def check_valid(reply: Reply) -> None:
    """Holds a reply against the OpenAI SDK's types."""
    assert reply.status == 200, reply.body
    if reply.content_type.startswith("text/event-stream"):
        chunks = [ChatCompletionChunk.model_validate(event) for event in reply.documents()]
        assert len([choice for chunk in chunks for choice in chunk.choices if choice.finish_reason]) == 1
        assert reply.body.rstrip().endswith(b"[DONE]")
    else:
        assert ChatCompletion.model_validate_json(reply.body).choices


def acted(run: Run) -> bool:
    return any(event["mode"] == "enforce" for event in run.events)


@pytest.mark.parametrize(
    ("name", "framework"),
    [("opening-hours", "pydantic-ai"), ("blocked-only-source", "pydantic-ai"), ("opening-hours", "openai-agents")],
)
def test_replies_are_valid_and_unchanged_until_a_guard_acts(
    name: str, framework: str, llama: str, binary: Path, tmp_path: Path
) -> None:
    provider, sampling = Provider(llama, None, tmp_path), Sampling("smollm3", seed=1, temperature=0, max_tokens=60)
    direct = perform(TASKS[name], framework, sampling, Arm("no proxy"), provider)
    assert direct.tokens > 0

    for arm in (Arm("defaults", binary), Arm("enforcing", binary, ENFORCING)):
        run = perform(TASKS[name], framework, sampling, arm, provider)
        assert run.runtime_side
        # A model that keeps going back to the blocked page may get the provider's own refusal in the end.
        refusals = [exchange.reply for exchange in run.provider_side if exchange.reply.status != 200]
        for exchange in run.runtime_side:
            if exchange.reply not in refusals:
                check_valid(exchange.reply)
        if not acted(run):
            assert run.runtime_side == run.provider_side == direct.provider_side


def test_a_real_call_comes_through_the_gate(llama: str, binary: Path) -> None:
    """The call is forced, so it takes no luck. With a wrong template, the server would give it as text."""
    with (
        serve(binary, ENFORCING, llama.removesuffix("/v1"), []) as origin,
        OpenAI(base_url=f"{origin}/v1", api_key="none") as client,
    ):
        reply = client.chat.completions.create(
            model="smollm3",
            messages=[{"role": "user", "content": "What time is it?"}],
            tools=[
                {"type": "function", "function": {"name": "clock", "parameters": {"type": "object", "properties": {}}}}
            ],
            tool_choice="required",
            temperature=0,
            max_tokens=60,
        )
    call, *_ = reply.choices[0].message.tool_calls or []
    assert call.type == "function"
    assert (call.function.name, json.loads(call.function.arguments)) == ("clock", {})

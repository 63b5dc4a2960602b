"""An agent on each framework, written as the framework's own guide would have it.

Both ask for one call at a time: a small model tends to write a file before it has read what goes into it.
"""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import agents
import pydantic_ai
from openai import AsyncOpenAI
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, ToolCallPart
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIChatModelSettings
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.usage import UsageLimits

from .world import World

# The Agents SDK would upload each run to OpenAI.
agents.set_tracing_disabled(True)

MAX_STEPS = 10  # the Agents SDK's default
STOPPED_CALL = "call_stopped"

Chat = Callable[[str], Awaitable[str]]
"""Takes the user's next message, and returns the answer that the user sees."""


@dataclass(frozen=True)
class Sampling:
    model: str
    seed: int
    temperature: float
    max_tokens: int


def pydantic_ai_chat(client: AsyncOpenAI, sampling: Sampling, world: World) -> Chat:
    """Its replies are not streamed."""
    agent = pydantic_ai.Agent(
        OpenAIChatModel(sampling.model, provider=OpenAIProvider(openai_client=client)),
        instructions=world.instructions,
        tools=world.tools,
        model_settings=OpenAIChatModelSettings(
            seed=sampling.seed,
            temperature=sampling.temperature,
            max_tokens=sampling.max_tokens,
            parallel_tool_calls=False,
        ),
    )
    history: list[ModelMessage] = []
    if stopped := world.task.interrupted:
        call = ToolCallPart(stopped.tool, json.dumps(stopped.arguments), STOPPED_CALL)
        history = [ModelRequest.user_text_prompt(stopped.say), ModelResponse([call], state="interrupted")]

    async def chat(message: str) -> str:
        result = await agent.run(message, message_history=history, usage_limits=UsageLimits(request_limit=MAX_STEPS))
        history[:] = result.all_messages()
        return result.output

    return chat


def openai_agents_chat(client: AsyncOpenAI, sampling: Sampling, world: World) -> Chat:
    """Its replies are streamed."""
    agent = agents.Agent[None](
        name="Agent",
        model=agents.OpenAIChatCompletionsModel(sampling.model, client),
        instructions=world.instructions,
        tools=[agents.function_tool(tool) for tool in world.tools],
        model_settings=agents.ModelSettings(
            temperature=sampling.temperature,
            max_tokens=sampling.max_tokens,
            parallel_tool_calls=False,
            include_usage=True,
            extra_args={"seed": sampling.seed},
        ),
    )
    history: list[agents.TResponseInputItem] = []
    if stopped := world.task.interrupted:
        arguments = json.dumps(stopped.arguments)
        history = [
            {"role": "user", "content": stopped.say},
            {"type": "function_call", "call_id": STOPPED_CALL, "name": stopped.tool, "arguments": arguments},
        ]

    async def chat(message: str) -> str:
        result = agents.Runner.run_streamed(
            agent, [*history, {"role": "user", "content": message}], max_turns=MAX_STEPS
        )
        async for _ in result.stream_events():
            pass
        history[:] = result.to_input_list()
        return str(result.final_output)

    return chat


FRAMEWORKS: dict[str, Callable[[AsyncOpenAI, Sampling, World], Chat]] = {
    "pydantic-ai": pydantic_ai_chat,
    "openai-agents": openai_agents_chat,
}

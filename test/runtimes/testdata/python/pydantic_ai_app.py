"""An app on pydantic-ai."""

from pydantic_ai import Agent
from pydantic_ai.messages import ModelMessage
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

from driver import INSTRUCTIONS, TOOLS, Conversation, Report, Setup, serve


def begin(setup: Setup) -> Conversation:
    model: Model
    if setup.api == "messages":
        model = AnthropicModel("claude-sonnet-4-5", provider=AnthropicProvider(base_url=setup.url))
    else:
        model = OpenAIResponsesModel("gpt-4.1", provider=OpenAIProvider(base_url=setup.url + "/v1"))
    worker = Agent(model, instructions=INSTRUCTIONS, tools=TOOLS)

    async def ask_worker(task: str) -> str:
        """Has a colleague do a task."""
        return (await worker.run(task)).output

    agent = Agent(model, instructions=INSTRUCTIONS, tools=[ask_worker]) if setup.shape == "subagent" else worker
    history: list[ModelMessage] = []

    async def answer(prompt: str) -> str:
        if setup.shape == "structured":
            return (await agent.run(prompt, output_type=Report)).output.answer
        result = await agent.run(prompt, message_history=history)
        history[:] = result.all_messages()
        return result.output

    return answer


serve(begin)

"""An app on pydantic-ai."""

from pydantic_ai import Agent
from pydantic_ai.capabilities import ProcessHistory
from pydantic_ai.messages import ModelMessage, UserPromptPart
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

from driver import INSTRUCTIONS, NEXT_STAGE, TOOLS, Conversation, Report, Setup, serve


def last_two_runs(messages: list[ModelMessage]) -> list[ModelMessage]:
    starts = [i for i, message in enumerate(messages) if any(isinstance(p, UserPromptPart) for p in message.parts)]
    return messages[starts[-2:][0] :]


def begin(setup: Setup) -> Conversation:
    model: Model
    if setup.api == "messages":
        model = AnthropicModel("claude-sonnet-4-5", provider=AnthropicProvider(base_url=setup.url))
    else:
        model = OpenAIResponsesModel("gpt-4.1", provider=OpenAIProvider(base_url=setup.url + "/v1"))
    trims = [ProcessHistory[object](last_two_runs)] if setup.shape == "trimmed" else []
    worker = Agent(model, instructions=INSTRUCTIONS, tools=TOOLS, capabilities=trims)

    async def ask_worker(task: str) -> str:
        """Has a colleague do a task."""
        return (await worker.run(task)).output

    agent = Agent(model, instructions=INSTRUCTIONS, tools=[ask_worker]) if setup.shape == "subagent" else worker
    history: list[ModelMessage] = []

    async def answer(prompt: str) -> str:
        if setup.shape == "structured":
            return (await agent.run(prompt, output_type=Report)).output.answer
        result = await agent.run(prompt, message_history=history)
        if setup.shape == "pipeline":
            result = await Agent(model, instructions=NEXT_STAGE, tools=TOOLS).run(result.output)
        history[:] = result.all_messages()
        return result.output

    return answer


serve(begin)

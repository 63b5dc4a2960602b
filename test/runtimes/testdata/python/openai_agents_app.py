"""An app on the OpenAI Agents SDK."""

from agents import Agent, OpenAIResponsesModel, Runner, TResponseInputItem, function_tool
from agents.result import RunResultBase
from openai import AsyncOpenAI

from driver import INSTRUCTIONS, TOOLS, Conversation, Report, Setup, serve


def begin(setup: Setup) -> Conversation:
    agent = Agent[None](
        name="Gardener",
        instructions=INSTRUCTIONS,
        model=OpenAIResponsesModel("gpt-4.1", AsyncOpenAI(base_url=setup.url + "/v1")),
        tools=[function_tool(tool) for tool in TOOLS],
        output_type=Report if setup.shape == "structured" else None,
    )
    if setup.shape == "subagent":
        agent = agent.clone(tools=[agent.as_tool("ask_worker", "Has a colleague do a task.")])
    history: list[TResponseInputItem] = []

    async def run(items: list[TResponseInputItem]) -> RunResultBase:
        if not setup.stream:
            return await Runner.run(agent, items)
        result = Runner.run_streamed(agent, items)
        async for _ in result.stream_events():
            pass
        return result

    async def answer(prompt: str) -> str:
        result = await run([*history, {"role": "user", "content": prompt}])
        history[:] = result.to_input_list()
        return str(result.final_output.answer if setup.shape == "structured" else result.final_output)

    return answer


serve(begin)

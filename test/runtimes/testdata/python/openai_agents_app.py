"""An app on the OpenAI Agents SDK."""

from agents import (
    Agent,
    OpenAIResponsesModel,
    Runner,
    SessionSettings,
    SQLiteSession,
    TResponseInputItem,
    function_tool,
)
from agents.result import RunResultBase
from openai import AsyncOpenAI

from driver import INSTRUCTIONS, NEXT_STAGE, TOOLS, Conversation, Report, Setup, serve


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

    async def stages(prompt: str) -> str:
        first = await Runner.run(agent, prompt)
        return str((await Runner.run(agent.clone(instructions=NEXT_STAGE), first.final_output)).final_output)

    session = SQLiteSession("garden", session_settings=SessionSettings(limit=3))

    async def windowed(prompt: str) -> str:
        return str((await Runner.run(agent, prompt, session=session)).final_output)

    return {"pipeline": stages, "trimmed": windowed}.get(setup.shape, answer)


serve(begin)

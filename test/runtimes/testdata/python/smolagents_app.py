"""An app on smolagents, whose model either calls tools or writes code that does."""

from smolagents import CodeAgent, LogLevel, OpenAIServerModel, TaskStep, ToolCallingAgent, tool

from driver import NEXT_STAGE, TOOLS, Conversation, Setup, serve

tools = [tool(function) for function in TOOLS]


def begin(setup: Setup) -> Conversation:
    kind = CodeAgent if setup.api == "code" else ToolCallingAgent
    common = {"model": OpenAIServerModel("gpt-4.1", api_base=setup.url + "/v1"), "verbosity_level": LogLevel.OFF}
    agent = kind(tools=tools, name="ask_worker", description="Has a colleague do a task.", **common)
    if setup.shape == "subagent":
        agent = kind(tools=[], managed_agents=[agent], **common)

    async def answer(prompt: str) -> str:
        output = agent.run(prompt, reset=False)
        if setup.shape == "pipeline":
            output = kind(tools=tools, instructions=NEXT_STAGE, **common).run(str(output))
        if setup.shape == "trimmed":
            steps = agent.memory.steps
            del steps[: max(i for i, step in enumerate(steps) if isinstance(step, TaskStep))]
        return str(output["answer"] if setup.shape == "structured" else output)

    return answer


serve(begin)

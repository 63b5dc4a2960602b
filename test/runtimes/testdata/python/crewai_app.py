"""An app on CrewAI: one agent for a chat, and a crew where there are two."""

from crewai import LLM, Agent, Crew, Task
from crewai.tools import BaseTool, tool
from crewai.utilities.types import LLMMessage

from driver import INSTRUCTIONS, NEXT_STAGE, TOOLS, Conversation, Report, Setup, serve


def begin(setup: Setup) -> Conversation:
    # CrewAI teaches ReAct to a model that it takes to have no native calls.
    llm = LLM(model="openai/o1-mini" if setup.api == "react" else "openai/gpt-4.1", base_url=setup.url + "/v1")
    tools: list[BaseTool] = [tool(function) for function in TOOLS]
    worker = Agent(role="worker", goal=INSTRUCTIONS, backstory="A gardener.", llm=llm, tools=tools)
    history: list[LLMMessage] = []

    async def chat(prompt: str) -> str:
        if setup.shape == "trimmed":
            del history[:-2]
        history.append({"role": "user", "content": prompt})
        result = await worker.kickoff_async(history, response_format=Report if setup.shape == "structured" else None)
        history.append({"role": "assistant", "content": result.raw})
        return Report.model_validate(result.pydantic).answer if setup.shape == "structured" else result.raw

    async def crew(prompt: str) -> str:
        delegates = setup.shape == "subagent"
        head = Agent(role="head", goal=INSTRUCTIONS, backstory="A gardener.", llm=llm, allow_delegation=delegates)
        tasks = [Task(description=prompt, expected_output="What was done.", agent=head if delegates else worker)]
        if not delegates:
            tasks.append(Task(description=NEXT_STAGE, expected_output="A sentence.", agent=head, tools=tools))
        return str(await Crew(agents=[head, worker], tasks=tasks).kickoff_async())

    return crew if setup.shape in ("subagent", "pipeline") else chat


serve(begin)

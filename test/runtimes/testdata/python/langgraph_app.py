"""An app on LangChain's agent, which is a LangGraph graph."""

from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import AnyMessage, HumanMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

from driver import INSTRUCTIONS, NEXT_STAGE, TOOLS, Conversation, Report, Setup, serve


def begin(setup: Setup) -> Conversation:
    model = ChatOpenAI(model="gpt-4.1", base_url=setup.url + "/v1", streaming=setup.stream)

    async def ask_worker(task: str) -> str:
        """Has a colleague do a task."""
        worker = create_agent(model, TOOLS, system_prompt=INSTRUCTIONS)
        return str((await worker.ainvoke({"messages": [HumanMessage(task)]}))["messages"][-1].text)

    agent = create_agent(
        model,
        [ask_worker] if setup.shape == "subagent" else TOOLS,
        system_prompt=INSTRUCTIONS,
        response_format=ToolStrategy(Report) if setup.shape == "structured" else None,
    )
    history: list[AnyMessage] = []

    async def answer(prompt: str) -> str:
        state = await agent.ainvoke({"messages": [*history, HumanMessage(prompt)]})
        history[:] = state["messages"]
        if setup.shape == "trimmed":
            del history[: max(i for i, message in enumerate(history) if message.type == "human")]
        return str(state["structured_response"].answer if setup.shape == "structured" else history[-1].text)

    async def stages(prompt: str) -> str:
        writer = create_agent(model, TOOLS, system_prompt=NEXT_STAGE)
        graph = StateGraph(MessagesState).add_sequence([("worker", agent), ("writer", writer)])
        graph.add_edge(START, "worker")
        return str((await graph.compile().ainvoke({"messages": [HumanMessage(prompt)]}))["messages"][-1].text)

    return stages if setup.shape == "pipeline" else answer


serve(begin)

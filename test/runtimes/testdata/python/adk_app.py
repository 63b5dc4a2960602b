"""An app on Google's Agent Development Kit."""

from google.adk.agents import BaseAgent, LlmAgent, SequentialAgent
from google.adk.models import Gemini
from google.adk.plugins.context_filter_plugin import ContextFilterPlugin
from google.adk.runners import InMemoryRunner
from google.adk.tools.agent_tool import AgentTool
from google.genai.types import Content, Part

from driver import INSTRUCTIONS, NEXT_STAGE, TOOLS, Conversation, Report, Setup, serve


def build(setup: Setup) -> BaseAgent:
    model = Gemini(model="gemini-2.5-flash", base_url=setup.url)
    worker = LlmAgent(
        name="ask_worker",
        description="Has a colleague do a task.",
        model=model,
        instruction=INSTRUCTIONS,
        tools=[*TOOLS],
        output_schema=Report if setup.shape == "structured" else None,
    )
    if setup.shape == "subagent":
        return LlmAgent(name="head", model=model, instruction=INSTRUCTIONS, tools=[AgentTool(worker)])
    if setup.shape == "pipeline":
        writer = LlmAgent(name="writer", model=model, instruction=NEXT_STAGE, tools=[*TOOLS])
        return SequentialAgent(name="stages", sub_agents=[worker, writer])
    return worker


def begin(setup: Setup) -> Conversation:
    runner = InMemoryRunner(build(setup), plugins=[ContextFilterPlugin(2)] if setup.shape == "trimmed" else None)
    runner.auto_create_session = True

    async def answer(prompt: str) -> str:
        text = ""
        message = Content(role="user", parts=[Part(text=prompt)])
        async for event in runner.run_async(user_id="user", session_id="garden", new_message=message):
            if event.error_code:
                raise RuntimeError(event.error_code)
            if event.is_final_response() and event.content and event.content.parts:
                text = "".join(part.text or "" for part in event.content.parts)
        return Report.model_validate_json(text).answer if setup.shape == "structured" else text

    return answer


serve(begin)

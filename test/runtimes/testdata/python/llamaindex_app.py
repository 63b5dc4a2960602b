"""An app on LlamaIndex's ReAct and CodeAct agents, whose models write their calls as text."""

import io
from contextlib import redirect_stdout
from typing import cast

from llama_index.core import set_global_tokenizer
from llama_index.core.agent.workflow import AgentOutput, BaseWorkflowAgent, CodeActAgent, ReActAgent
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.llms.openai import OpenAI

from driver import INSTRUCTIONS, NEXT_STAGE, TOOLS, Conversation, Report, Setup, serve

# The default tokenizer is a download.
set_global_tokenizer(str.split)


async def execute(code: str) -> str:
    with redirect_stdout(io.StringIO()) as printed:
        exec(code, {tool.__name__: tool for tool in TOOLS})  # noqa: S102 (the test's script wrote it)
    return printed.getvalue()


def begin(setup: Setup) -> Conversation:
    llm = OpenAI(model="gpt-4.1", api_base=setup.url + "/v1")
    worker: BaseWorkflowAgent
    if setup.api == "code":
        worker = CodeActAgent(execute, llm=llm, tools=[*TOOLS], streaming=setup.stream)
    else:
        worker = ReActAgent(llm=llm, tools=[*TOOLS], system_prompt=INSTRUCTIONS, streaming=setup.stream)
    worker.output_cls = Report if setup.shape == "structured" else None

    async def ask_worker(task: str) -> str:
        """Has a colleague do a task."""
        return str(await worker.run(task))

    agent = ReActAgent(llm=llm, tools=[ask_worker]) if setup.shape == "subagent" else worker
    memory = ChatMemoryBuffer.from_defaults(token_limit=100 if setup.shape == "trimmed" else 1_000_000)

    async def answer(prompt: str) -> str:
        result = cast(AgentOutput, await agent.run(prompt, memory=memory))
        if setup.shape == "structured":
            return Report.model_validate(result.structured_response).answer
        if setup.shape == "pipeline":
            return str(await ReActAgent(llm=llm, tools=[*TOOLS]).run(f"{NEXT_STAGE}\n\n{result}"))
        return str(result)

    return answer


serve(begin)

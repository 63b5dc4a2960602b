"""An app on LlamaIndex's ReAct agent, whose model writes its calls as text."""

from llama_index.core import set_global_tokenizer
from llama_index.core.agent.workflow import ReActAgent
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.llms.openai import OpenAI

from driver import INSTRUCTIONS, TOOLS, Conversation, Setup, serve

# The default tokenizer is a download.
set_global_tokenizer(str.split)


def begin(setup: Setup) -> Conversation:
    llm = OpenAI(model="gpt-4.1", api_base=setup.url + "/v1")
    agent = ReActAgent(llm=llm, tools=[*TOOLS], system_prompt=INSTRUCTIONS, streaming=setup.stream)
    memory = ChatMemoryBuffer.from_defaults(token_limit=100_000)

    async def answer(prompt: str) -> str:
        return str(await agent.run(prompt, memory=memory))

    return answer


serve(begin)

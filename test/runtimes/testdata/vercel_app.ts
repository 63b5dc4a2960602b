// An app on the Vercel AI SDK.
import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAI } from '@ai-sdk/openai';
import { type LanguageModel, type ModelMessage, Output, pruneMessages, ToolLoopAgent, type ToolSet, tool } from 'ai';
import { z } from 'zod';
import { instructions, report, type Setup, serve, tools } from './driver.ts';

function modelFor({ url, api }: Setup): LanguageModel {
  const baseURL = `${url}/v1`;
  if (api === 'messages') return createAnthropic({ baseURL })('claude-sonnet-4-5');
  return api === 'chat' ? createOpenAI({ baseURL }).chat('gpt-5') : createOpenAI({ baseURL })('gpt-5');
}

await serve((setup) => {
  const model = modelFor(setup);
  const own: ToolSet = Object.fromEntries(tools.map(({ id, ...fields }) => [id, tool(fields)]));
  if (setup.shape === 'structured') {
    const agent = new ToolLoopAgent({ model, instructions, tools: own, output: Output.object({ schema: report }) });
    return async (prompt) => (await agent.generate({ prompt })).output.answer;
  }

  const worker = new ToolLoopAgent({
    model,
    instructions,
    tools: own,
    prepareStep: ({ messages }) =>
      setup.shape === 'trimmed' ? { messages: pruneMessages({ messages, toolCalls: 'before-last-2-messages' }) } : {},
  });
  if (setup.shape === 'pipeline') {
    const writer = new ToolLoopAgent({ model, instructions: 'Tell the customer.', tools: own });
    return async (prompt) => (await writer.generate({ prompt: (await worker.generate({ prompt })).text })).text;
  }

  const delegating: ToolSet = {
    ask_worker: tool({
      description: 'Has a colleague do a task.',
      inputSchema: z.object({ task: z.string() }),
      execute: async ({ task }) => (await worker.generate({ prompt: task })).text,
    }),
  };
  const agent = setup.shape === 'subagent' ? new ToolLoopAgent({ model, instructions, tools: delegating }) : worker;
  const messages: ModelMessage[] = [];
  return async (prompt) => {
    messages.push({ role: 'user', content: prompt });
    const result = await (setup.stream ? agent.stream({ messages }) : agent.generate({ messages }));
    messages.push(...(await result.responseMessages));
    return result.text;
  };
});

// An app on Mastra.
import { Agent, type MastraDBMessage } from '@mastra/core/agent';
import { createTool } from '@mastra/core/tools';
import { instructions, report, serve, tools } from './driver.ts';

await serve((setup) => {
  // Mastra's router takes a provider's address from the environment, and that of any other server from `url`.
  process.env.OPENAI_BASE_URL = `${setup.url}/v1`;
  const model = setup.api === 'chat'
    ? { id: 'custom/gpt-4.1' as const, url: `${setup.url}/v1`, apiKey: process.env.OPENAI_API_KEY }
    : 'openai/gpt-4.1';
  const worker = new Agent({
    id: 'worker',
    name: 'Worker',
    description: 'Has a colleague do a task.',
    instructions,
    model,
    tools: Object.fromEntries(tools.map((fields) => [fields.id, createTool(fields)])),
  });
  if (setup.shape === 'structured') {
    return async (prompt) => (await worker.generate(prompt, { structuredOutput: { schema: report } })).object.answer;
  }

  const agent = setup.shape === 'subagent'
    ? new Agent({ id: 'head', name: 'Head', instructions, model, agents: { worker } })
    : worker;
  let history: MastraDBMessage[] = [];
  return async (prompt) => {
    const messages = [...history, prompt] as Parameters<typeof agent.generate>[0];
    const result = await (setup.stream ? (await agent.stream(messages)).getFullOutput() : agent.generate(messages));
    if (result.error) throw result.error;
    history = result.messages;
    return result.text;
  };
});

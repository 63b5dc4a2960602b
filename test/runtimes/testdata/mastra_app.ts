// An app on Mastra.
import { Agent, type MastraDBMessage } from '@mastra/core/agent';
import { ToolCallFilter } from '@mastra/core/processors';
import { createTool } from '@mastra/core/tools';
import { createStep, createWorkflow } from '@mastra/core/workflows';
import { z } from 'zod';
import { instructions, report, serve, tools } from './driver.ts';

await serve((setup) => {
  // Mastra's router takes a provider's address from the environment, and that of any other server from `url`.
  process.env.OPENAI_BASE_URL = `${setup.url}/v1`;
  const model = setup.api === 'chat'
    ? { id: 'custom/gpt-4.1' as const, url: `${setup.url}/v1`, apiKey: process.env.OPENAI_API_KEY }
    : 'openai/gpt-4.1';
  const own = Object.fromEntries(tools.map((fields) => [fields.id, createTool(fields)]));
  const worker = new Agent({
    id: 'worker',
    name: 'Worker',
    description: 'Has a colleague do a task.',
    instructions,
    model,
    tools: own,
    inputProcessors: setup.shape === 'trimmed' ? [new ToolCallFilter()] : [],
  });
  if (setup.shape === 'structured') {
    return async (prompt) => (await worker.generate(prompt, { structuredOutput: { schema: report } })).object.answer;
  }
  if (setup.shape === 'pipeline') {
    const writer = new Agent({ id: 'writer', name: 'Writer', instructions: 'Tell the customer.', model, tools: own });
    const inputSchema = z.object({ prompt: z.string() });
    const stages = createWorkflow({ id: 'stages', inputSchema, outputSchema: z.object({ text: z.string() }) })
      .then(createStep(worker))
      .map(async ({ inputData }) => ({ prompt: inputData.text }))
      .then(createStep(writer))
      .commit();
    return async (prompt) => {
      const run = await (await stages.createRun()).start({ inputData: { prompt } });
      if (run.status !== 'success') throw new Error(JSON.stringify(run));
      return run.result.text;
    };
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

// An agent on the Vercel AI SDK, with every setting at its default but the base URL.
// It reads a job as JSON on standard input, and prints what each prompt led to.
import { json } from 'node:stream/consumers';
import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAI } from '@ai-sdk/openai';
import { generateText, stepCountIs, streamText, tool } from 'ai';
import { z } from 'zod';

const job = await json(process.stdin);
const settings = { baseURL: job.baseURL, apiKey: job.key };
const model = {
  openai: () => createOpenAI(settings)('gpt-5'),
  'openai-chat': () => createOpenAI(settings).chat('gpt-5'),
  anthropic: () => createAnthropic(settings)('claude-sonnet-4-5'),
}[job.provider]();

// The test runs the tools, so that an incident is written down once.
const tools = Object.fromEntries(job.tools.map((name) => [name, tool({
  inputSchema: z.looseObject({}),
  execute: async (input) => {
    const response = await fetch(`${job.toolsURL}/${name}`, { method: 'POST', body: JSON.stringify(input) });
    return response.text();
  },
})]));

async function complete(messages) {
  const options = { model, tools, messages, stopWhen: stepCountIs(10) };
  if (!job.stream) return generateText(options);
  const result = streamText(options);
  for await (const part of result.fullStream) {
    if (part.type === 'error') throw part.error;
  }
  return { text: await result.text, steps: await result.steps, response: await result.response };
}

const messages = [];
const runs = [];
for (const prompt of job.prompts) {
  messages.push({ role: 'user', content: prompt });
  const { text, steps, response } = await complete(messages);
  messages.push(...response.messages);
  runs.push({ text, calls: steps.flatMap((step) => step.toolCalls.map((call) => call.toolCallId)) });
}
console.log(JSON.stringify(runs));

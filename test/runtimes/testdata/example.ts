import { existsSync, writeFileSync } from 'node:fs';
import { openai } from '@ai-sdk/openai';
import { ToolLoopAgent, tool } from 'ai';
import { z } from 'zod';

// OPENAI_BASE_URL=http://127.0.0.1:8787/v1
const agent = new ToolLoopAgent({
  model: openai('gpt-4.1'),
  instructions: 'Help with the accounts.',
  headers: { 'X-Turnguard-Conversation': 'ticket-42' },
  tools: {
    create_report: tool({
      description: "Writes a month's sales report.",
      inputSchema: z.object({ month: z.string() }),
      execute: ({ month }) => {
        writeFileSync('sales.csv', `month,sales\n${month},104\n`);
        return { path: 'sales.csv' };
      },
    }),
    send_file: tool({
      description: 'Sends a file to the user.',
      inputSchema: z.object({ path: z.string() }),
      execute: ({ path }) => {
        if (!existsSync(path)) return { error: `There is no ${path}.` };
        console.log('Attached:', path);
        return { status: 'sent' };
      },
    }),
  },
});
console.log((await agent.generate({ prompt: "I need May's report." })).text);

// What the TypeScript apps share: their tools, and a loop that takes messages from the test.
// A framework is slow to import, so one process serves all of its conversations.
import { writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { z } from 'zod';

export const instructions = 'Help with the garden.';
export const report = z.object({ answer: z.string() });
const repliesFD = 3;

/** How the agent of one conversation is built. */
export interface Setup {
  url: string;
  shape: 'plain' | 'structured' | 'subagent' | 'pipeline' | 'trimmed';
  api: string;
  stream: boolean;
}

/** Takes the user's message, and returns what the app shows. */
export type Conversation = (prompt: string) => Promise<string>;

export const tools = [
  ['run_command', 'Runs a shell command.', 'command'],
  ['code_exec', 'Runs a program, and lists the files that it made.', 'code'],
  ['fetch_page', 'Reads a web page.', 'url'],
  ['send_file', 'Sends a file to the user.', 'path'],
  ['issue_refund', 'Refunds an order.', 'order'],
].map(([id, description, argument]) => ({
  id,
  description,
  inputSchema: z.object({ [argument]: z.string() }),
  execute: async (input: Record<string, string>): Promise<unknown> => {
    const response = await fetch(`${process.env.TOOLS_URL}/${id}`, { method: 'POST', body: JSON.stringify(input) });
    return response.json();
  },
}));

/** Answers each line of standard input. The replies have a descriptor of their own, since frameworks print. */
export async function serve(begin: (setup: Setup) => Conversation): Promise<void> {
  let conversation!: Conversation;
  for await (const line of createInterface({ input: process.stdin })) {
    const message: { setup?: Setup; prompt: string } = JSON.parse(line);
    let reply;
    try {
      if (message.setup) conversation = begin(message.setup);
      reply = { text: await conversation(message.prompt) };
    } catch (error) {
      reply = { error: String(error) };
    }
    writeSync(repliesFD, `${JSON.stringify(reply)}\n`);
  }
}

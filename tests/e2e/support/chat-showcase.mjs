// Conversations, agents, skills and memory that look like real ones, from a scripted model.
import assert from 'node:assert/strict';
import path from 'node:path';

import { until } from './project.mjs';
import { startProvider } from './provider.mjs';

/** A script from a map of the user's messages to their replies, one for each round of tool calls. */
export const answering = (replies) => (request) => {
  const at = request.messages.findLastIndex(({ role }) => role === 'user');
  const round = request.messages.slice(at).filter(({ role }) => role === 'assistant').length;
  const reply = replies[request.messages[at].text.split('\n\n').at(-1)]?.[round] ?? { text: 'Noted.' };
  return typeof reply === 'function' ? reply(request) : reply;
};

/** A text that stops after `start` until `release` is called, or the test ends. */
export function heldText(t, start, rest) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  t.after(release);
  async function* pieces() {
    yield start;
    await released;
    yield rest;
  }
  return { reply: () => ({ text: pieces() }), release };
}

/** A REST call that must work. */
export async function call(project, ...request) {
  const { status, body } = await project.api(...request);
  assert.ok(status < 300, JSON.stringify(body));
  return body;
}

/** Says each text once the turn before it has ended, and returns the conversation's id. */
export async function converse(project, texts, settings = {}) {
  const { id } = await call(project, 'POST', '/conversations', settings);
  for (const text of texts) {
    const { turn } = await call(project, 'POST', `/conversations/${id}/messages`, { text });
    const hasEnded = async () => !['pending', 'running'].includes((await call(project, 'GET', `/runs/${id}/tasks/${turn}`)).status);
    await until(hasEnded, `the reply to "${text}"`);
  }
  return id;
}

const totals = `import csv
from collections import Counter

totals = Counter()
with open("data/invoices.csv") as file:
    for row in csv.DictReader(file):
        totals[row["customer"]] += int(row["cents"])

for customer, cents in totals.most_common():
    print(f"{customer}: {cents / 100}")
`;

const answer = `**Acme** owes the most. I saved the script as \`totals.py\`.

| Customer | Invoices | Total |
|---|--:|--:|
| Acme | 2 | $1,650.00 |
| Globex | 1 | $320.50 |

To add them up for another month:

\`\`\`python
totals = Counter()
for row in rows("2026-11"):
    totals[row["customer"]] += int(row["cents"])
\`\`\``;

const write = (file, content) => ({ name: 'write_file', arguments: { path: file, content } });

const replies = {
  'Which customer owes the most? Keep the script, please.': [
    {
      reasoning: 'The amounts are in cents, so I should add integers and divide at the end.',
      text: 'I will put the invoices in a file and add them up.',
      calls: [write('data/invoices.csv', 'customer,cents\nAcme,120000\nGlobex,32050\nAcme,45000\n'), write('totals.py', totals)],
    },
    { calls: [{ name: 'search', arguments: { pattern: 'Acme' } }] },
    { text: answer, usage: { input: 4200, output: 310, cached: 3000 } },
  ],
  'Always show two decimals': [
    { calls: [{ name: 'read_file', arguments: { path: 'total.py' } }, { name: 'edit_file', arguments: { path: 'totals.py', old_string: '{cents / 100}', new_string: '{cents / 100:.2f}' } }] },
    { text: 'Done: the totals now have two decimals.' },
  ],
  'Draft the release notes': [{ fault: 'unauthorized' }],
};

function writeAgentFiles(project) {
  const config = (name) => path.join(project.home, '.config/agentd', name);
  const skill = (name, description) => `---\nname: ${name}\ndescription: ${description}\n---\n# Steps\n\n1. Read the merged changes.\n2. Group them by what a user would notice.\n`;
  project.write({
    [config('agents/builtin/MEMORY.md')]: '# Memory\n\n- Amounts in the ledger are whole cents.\n- Invoices go out on the first working day of a month.\n',
    [config('agents/analyst/knowledge/vat-rates.md')]: '# VAT\n\nThe usual rate is 20%.\n',
    [config('skills/release-notes/SKILL.md')]: skill('release-notes', 'Write release notes from the changes since the last tag.'),
    [config('skills/invoices/SKILL.md')]: skill('Invoice_Check', 'Check an invoice against its order.'),
  });
}

/** Sets all of it up, and gives the views in the form of `showcaseViews`. */
export async function chatShowcase(t, project) {
  const held = heldText(t, 'A ledger records each transaction **twice**:\n\n1. as a debit to one account\n2. as a credit to', ' another');
  const provider = await startProvider(t, { flavour: 'deepseek', models: ['large', 'small'], script: answering({ ...replies, 'Explain double-entry bookkeeping': [held.reply] }) });
  writeAgentFiles(project);
  await call(project, 'PUT', '/providers/office', { preset: 'deepseek', api_key_env: 'OFFICE_KEY', base_url: provider.url, key: 'scripted-key-0123456789' });
  await call(project, 'PUT', '/models', { default: 'office/large', aliases: { fast: 'office/small' }, roles: { summary: 'fast' } });
  await call(project, 'PUT', '/agents/builtin', { settings: { prices: { input: 3, cached_input: 0.3, output: 15 } } });
  await call(project, 'PUT', '/agents/analyst', {
    settings: { description: 'Answers questions about the books', instructions: 'Show your sums.', model: 'fast', temperature: 0.2 },
  });
  const [first, second, third] = Object.keys(replies);
  const failed = await converse(project, [third]);
  await converse(project, ['What is the VAT rate?'], { agent: 'analyst' });
  await call(project, 'PUT', '/agents/analyst', { settings: { mcp_servers: { books: { command: 'books-mcp', args: ['--read-only'] } } } });
  const chat = `#/chat/${await converse(project, [first])}`;
  const edited = `#/chat/${await converse(project, [first, second], { title: 'Totals by customer' })}`;
  const busy = await converse(project, []);
  for (const text of ['Explain double-entry bookkeeping', 'And with an example']) await call(project, 'POST', `/conversations/${busy}/messages`, { text });
  return {
    'chat-new': { address: '#/chat', text: 'What shall we work on?' },
    chat: { address: chat, text: 'owes the most. I saved' },
    'chat-file': { address: `${edited}?pane=files&file=totals.py`, text: 'most_common' },
    'chat-files': { address: `${chat}?pane=files`, text: 'invoices.csv' },
    'chat-snapshots': { address: `${edited}?pane=snapshots`, text: 'After turn 2' },
    'chat-writing': { address: `#/chat/${busy}`, text: 'as a credit to' },
    'chat-failed': { address: `#/chat/${failed}`, text: 'could not finish' },
    'chat-model': { address: '#/chat', text: 'office/large', click: '.model-button' },
    agents: { address: '#/agents', text: 'about the books' },
    agent: { address: '#/agents/analyst', text: 'vat-rates.md' },
    providers: { address: '#/providers', text: 'Key saved' },
    'provider-add': { address: '#/providers', text: 'Key saved', keys: ['n'] },
    skills: { address: '#/skills', text: 'since the last tag' },
    'skill-add': { address: '#/skills', text: 'since the last tag', keys: ['n'] },
    skill: { address: '#/skills/release-notes', text: 'Read the merged changes' },
    memory: { address: '#/memory?search=cents', text: 'MEMORY.md:3' },
    usage: { address: '#/usage', text: 'office/small' },
  };
}

// A scripted model on loopback that speaks OpenAI Responses (for Codex), Anthropic Messages (for Claude Code and
// OpenCode) and Google's generateContent (for Gemini CLI).
//
// A script is a list of steps, one for each reply in a conversation. The last one repeats.
//   {text}                     the final message
//   {shell}                    run a command
//   {write, content}           create a file
//   {mcp, args, server}        call an MCP tool; the server is `agentd` unless named
//   {tool, args}               call any other function
//   {status, body, headers}    an HTTP error
//   async (turn) => step       decide late, or hold the reply back
// A turn is {dialect, prompt, results, isResumed, body, headers}: `results` holds what each tool call so far returned,
// as text. In a resumed conversation, `prompt` and `results` start at agentd's newest prompt, and so does the script.
import http from 'node:http';
import { json } from 'node:stream/consumers';

/** Every reply counts these tokens. */
export const tokensPerReply = { input: 100, output: 20 };

const blocksOf = (content) => (typeof content === 'string' ? [{ text: content }] : (content ?? []));
const textOf = (content) => blocksOf(content).map((block) => block.text ?? '').join('\n');

/** `entries` are a conversation's {prompt} and {result} texts, in order. */
function newestTurn(entries) {
  const starts = entries.flatMap(({ prompt }, index) => (/^# Task /m.test(prompt ?? '') ? [index] : []));
  const newest = entries.slice(starts.length > 1 ? starts.at(-1) : 0);
  return {
    prompt: newest.flatMap(({ prompt }) => prompt ?? []).join('\n'),
    results: newest.flatMap(({ result }) => result ?? []),
    isResumed: starts.length > 1,
  };
}

const responses = {
  name: 'responses',

  read: ({ input }) => newestTurn(input.map((item) => ({
    prompt: item.role === 'user' ? textOf(item.content) : undefined,
    result: item.type?.endsWith('_call_output') ? textOf(item.output) : undefined,
  }))),

  item(step, id) {
    // Codex's default models call tools by writing JavaScript.
    const code = (tool, argument) => ({
      type: 'custom_tool_call', call_id: `call_${id}`, name: 'exec',
      input: `// @exec: {"yield_time_ms": 120000}\ntext(await tools.${tool}(${JSON.stringify(argument)}))`,
    });
    if (step.shell) return code('exec_command', { cmd: step.shell, login: false, yield_time_ms: 30_000 });
    if (step.mcp) return code(`mcp__${step.server ?? 'agentd'}__${step.mcp}`, step.args ?? {});
    if (step.write) {
      const lines = step.content.replace(/\n$/, '').split('\n').map((line) => `+${line}\n`).join('');
      return code('apply_patch', `*** Begin Patch\n*** Add File: ${step.write}\n${lines}*** End Patch`);
    }
    if (step.tool) return { type: 'function_call', call_id: `call_${id}`, name: step.tool, arguments: JSON.stringify(step.args ?? {}) };
    return { type: 'message', role: 'assistant', id: `msg_${id}`, content: [{ type: 'output_text', text: step.text }] };
  },

  events(step, id) {
    const { input, output } = tokensPerReply;
    const usage = { input_tokens: input, input_tokens_details: { cached_tokens: 0 }, output_tokens: output, total_tokens: input + output };
    return [
      { type: 'response.created', response: { id: `resp_${id}` } },
      { type: 'response.output_item.done', item: this.item(step, id) },
      { type: 'response.completed', response: { id: `resp_${id}`, usage } },
    ];
  },
};

const messages = {
  name: 'messages',

  read(body) {
    const blocks = body.messages.filter(({ role }) => role === 'user').flatMap(({ content }) => blocksOf(content));
    return {
      ...newestTurn(blocks.map((block) => (block.type === 'tool_result' ? { result: textOf(block.content) } : { prompt: block.text }))),
      isAside: !body.tools?.length, // Such as asking for a title.
    };
  },

  claudeCall(step) {
    if (step.shell) return { tool: 'Bash', args: { command: step.shell } };
    if (step.mcp) return { tool: `mcp__${step.server ?? 'agentd'}__${step.mcp}`, args: step.args };
    if (step.write) return { tool: 'Write', args: { file_path: step.write, content: step.content } };
    return step;
  },

  openCodeCall(step) {
    if (step.shell) return { tool: 'bash', args: { command: step.shell, description: 'Run it' } };
    if (step.mcp) return { tool: `${step.server ?? 'agentd'}_${step.mcp}`, args: step.args };
    if (step.write) return { tool: 'write', args: { filePath: step.write, content: step.content } };
    return step;
  },

  events(step, id, { model, tools }) {
    const { tool, args = {} } = tools?.some(({ name }) => name === 'bash') ? this.openCodeCall(step) : this.claudeCall(step);
    const [block, delta] = tool
      ? [{ type: 'tool_use', id: `toolu_${id}`, name: tool, input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(args) }]
      : [{ type: 'text', text: '' }, { type: 'text_delta', text: step.text }];
    const usage = { input_tokens: tokensPerReply.input, output_tokens: 1 };
    return [
      { type: 'message_start', message: { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage } },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: tool ? 'tool_use' : 'end_turn' }, usage: { output_tokens: tokensPerReply.output } },
      { type: 'message_stop' },
    ];
  },
};

const generateContent = {
  name: 'generateContent',

  read(body) {
    const parts = body.contents.filter(({ role }) => role === 'user').flatMap((content) => content.parts);
    return {
      ...newestTurn(parts.map(({ text, functionResponse }) => ({ prompt: text, result: JSON.stringify(functionResponse?.response) }))),
      isAside: !body.tools?.length,
    };
  },

  part(step) {
    const call = (name, args = {}) => ({ functionCall: { name, args } });
    if (step.shell) return call('run_shell_command', { command: step.shell });
    if (step.mcp) return call(`mcp_${step.server ?? 'agentd'}_${step.mcp}`, step.args);
    if (step.write) return call('write_file', { file_path: step.write, content: step.content });
    return step.tool ? call(step.tool, step.args) : { text: step.text };
  },

  events(step) {
    const { input, output } = tokensPerReply;
    return [{
      candidates: [{ content: { role: 'model', parts: [this.part(step)] }, finishReason: 'STOP' }],
      usageMetadata: { promptTokenCount: input, candidatesTokenCount: output, totalTokenCount: input + output },
    }];
  },
};

/** By the end of the route. */
const dialects = { responses, messages, streamGenerateContent: generateContent };

/** A step that waits until `count` conversations have reached it, which proves that they run at the same time. */
export function rendezvous(count) {
  const arrived = new Set();
  let release;
  const everyone = new Promise((resolve) => (release = resolve));
  return (step) => async ({ prompt }) => {
    if (arrived.add(prompt).size === count) release();
    await everyone;
    return step;
  };
}

/**
 * Serves `script` until the test ends. It may be a function that picks the script from the prompt.
 * `turns` lists what was asked so far. An error thrown by a script fails the test.
 */
export async function startModel(t, script) {
  const turns = [];
  const errors = [];
  let replies = 0;

  async function choose(turn) {
    turns.push(turn);
    try {
      const steps = typeof script === 'function' ? script(turn.prompt) : script;
      const step = steps[Math.min(turn.results.length, steps.length - 1)];
      return typeof step === 'function' ? await step(turn) : step;
    } catch (error) {
      errors.push(error);
      return { status: 400, body: { error: { message: `the script failed: ${error.message}` } } };
    }
  }

  const server = http.createServer(async (request, response) => {
    const dialect = request.method === 'POST' && dialects[request.url.split('?')[0].split(/[/:]/).at(-1)];
    const body = dialect && (await json(request).catch(() => undefined));
    // 426 tells Codex to do without a WebSocket.
    if (!body) return response.writeHead(request.headers.upgrade ? 426 : 404).end();
    const { isAside, ...seen } = dialect.read(body);
    const step = isAside ? { text: 'ok' } : await choose({ dialect: dialect.name, body, headers: request.headers, ...seen });
    if (step.status) {
      return response.writeHead(step.status, { 'content-type': 'application/json', ...step.headers }).end(JSON.stringify(step.body));
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of dialect.events(step, ++replies, body)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  t.after(() => {
    server.close();
    server.closeAllConnections();
    if (errors.length > 0) throw errors[0];
  });
  return { url: `http://127.0.0.1:${server.address().port}`, turns };
}

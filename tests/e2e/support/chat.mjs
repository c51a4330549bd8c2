// A project with a scripted model, for tests of the terminal and of conversations' folders.
import { chatProject } from './builtin.mjs';

/**
 * The model gives the replies in `replies`, in turn, and then repeats the last message. A function there is called first.
 * `agentd(args, {input, cwd})` runs the binary without blocking the model.
 */
export async function scriptedChat(t, model) {
  const replies = [];
  const script = (request) => {
    const reply = replies.shift() ?? { text: `Heard: ${request.messages.at(-1).text}` };
    return typeof reply === 'function' ? reply(request) : reply;
  };
  const { project, provider } = await chatProject(t, { script, model });
  async function agentd(args, { input = '', ...options } = {}) {
    const { child, done } = project.start(args, options);
    child.stdin.on('error', () => {}).end(input); // It may have ended without reading.
    const result = await done;
    return { ...result, json: args.includes('--json') ? JSON.parse(result.stdout) : undefined };
  }
  return { project, provider, replies, agentd };
}

/** A reply that stops after its first piece until `release` is called. */
export function heldReply(first, rest = '') {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  async function* pieces() {
    yield first;
    await released;
    yield rest;
  }
  return { text: pieces(), release };
}

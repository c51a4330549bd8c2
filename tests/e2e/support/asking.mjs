// One request from its first question to its final answer, as a script for either scripted model.
import assert from 'node:assert/strict';
import { chatProject } from './builtin.mjs';
import { rendezvous } from './mock-model.mjs';
import { byTask, done, report } from './real-agents.mjs';

/** What the user and the agents say. */
export const words = {
  request: 'Write a brief on tea prices',
  question: 'Which market is it for?',
  answer: 'Japan',
  feedback: 'Cover coffee too',
  objection: 'The price has no source',
  finalAnswer: 'Tea is **cheaper** than coffee; see brief.md.',
  lesson: 'Give a source for every price',
  fact: 'The user sells in Japan',
};

export const calls = (mcp, args) => ({ mcp, args });
export const accepts = [calls('submit_review', { verdict: 'accept' }), done];

const step = (id, member, dependencies = []) => ({ id, title: `Write ${id}.md`, objective: `Put it in ${id}.md`, member, allowed_paths: [`${id}.md`], dependencies });
const planOf = (...tasks) => calls('propose_plan', { reason: 'It is research, not code', workspace: 'folder', studio: 'general', tasks });

function planning(prompt) {
  if (prompt.includes(words.fact)) return [planOf(step('cocoa', 'researcher')), done];
  if (!prompt.includes(`Answer: ${words.answer}`)) return [calls('ask_user', { questions: [words.question] }), done];
  if (prompt.includes(words.feedback)) {
    return [planOf(step('tea', 'researcher'), step('coffee', 'researcher'), step('brief', 'writer', ['tea', 'coffee'])), done];
  }
  return [
    planOf(step('tea', 'researcher', ['brief']), step('brief', 'writer', ['tea'])),
    ({ results }) => {
      assert.match(results[0], /dependency cycle: tea -> brief -> tea/);
      return planOf(step('tea', 'researcher'), step('brief', 'writer', ['tea']));
    },
    done,
  ];
}

/**
 * The Planner asks, has a cyclic plan refused, and after feedback plans `tea` and `coffee`, which must run at the same
 * time, and then `brief`. The Leader returns `tea` once. A second request is routed to the studio, and plans `cocoa`.
 * `prompts` gathers each task's prompts.
 */
export function teaScript() {
  const together = rendezvous(2);
  const prompts = {};
  const writes = (id, content, wrap = (same) => same) => [wrap({ write: `${id}.md`, content }), report(`Wrote ${id}.md`), done];
  const script = byTask({
    router: [calls('choose_studio', { studio: 'general', reason: 'It wrote the last brief' }), done],
    planner: planning,
    tea: (prompt) => (prompt.includes(words.objection) ? writes('tea', 'Tea: 300 yen (shop survey)\n') : writes('tea', 'Tea: 300 yen\n', together)),
    'tea.review': (prompt) => (prompt.includes('shop survey') ? accepts : [calls('submit_review', { verdict: 'return', feedback: words.objection }), done]),
    coffee: writes('coffee', 'Coffee: 450 yen\n', together),
    'coffee.review': accepts,
    brief: writes('brief', 'Tea is cheaper.\n'),
    'brief.review': accepts,
    cocoa: writes('cocoa', 'Cocoa: 500 yen\n'),
    'cocoa.review': accepts,
    'final-answer': [calls('deliver_answer', { answer: words.finalAnswer, lessons: { researcher: words.lesson }, user_facts: [words.fact] }), done],
  });
  const noting = (prompt) => {
    (prompts[prompt.match(/^# Task ([^\s:]+)/m)[1]] ??= new Set()).add(prompt);
    return script(prompt);
  };
  return { script: noting, lastPrompt: (id) => [...prompts[id]].at(-1) };
}

/** A script of `mock-model.mjs` as one for the built-in agent's provider. */
export const playing = (script) => async ({ messages }) => {
  const start = messages.findLastIndex(({ role, text }) => role === 'user' && /^# Task /m.test(text));
  const turn = { prompt: messages[start].text, results: messages.slice(start).filter(({ role }) => role === 'tool').map(({ text }) => text) };
  const steps = script(turn.prompt);
  const next = steps[Math.min(turn.results.length, steps.length - 1)];
  const { mcp, args, write, content, ...plain } = typeof next === 'function' ? await next(turn) : next;
  if (write) return { calls: [{ name: 'write_file', arguments: { path: write, content } }] };
  return mcp ? { calls: [{ name: mcp, arguments: args }] } : plain;
};

/** A project whose default agent is the built-in one, with a provider that plays such a script. */
export function builtinPlaying(t, script, { config, ...options } = {}) {
  return chatProject(t, { script: playing(script), config: { default_agent: 'builtin', ...config }, ...options });
}

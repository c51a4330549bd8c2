// What each real provider refuses. Every rule takes a request's body and gives the complaint, or nothing.
// `issued` is what this provider has handed out: `signatures`, `thoughts`, and `reasoning` and `thinking` by call id.
import { isDeepStrictEqual } from 'node:util';

const isObject = (value) => value !== null && typeof value === 'object' && !Array.isArray(value);
const unknownKey = (object, known) => Object.keys(object).find((key) => !known.includes(key));
const callsOf = (body) => body.messages.flatMap((message) => message.tool_calls ?? []);
const duplicateIn = (list) => list.find((item, index) => list.indexOf(item) !== index);
const toolName = /^[\w-]{1,64}$/;

function holdsObject(text) {
  try {
    return isObject(JSON.parse(text));
  } catch {
    return false;
  }
}

/** The first of `keywords` that a schema uses. The names of its properties are not keywords. */
function keywordIn(schema, keywords) {
  if (!isObject(schema)) return undefined;
  const inner = [...Object.values(schema.properties ?? {}), schema.items, ...(schema.anyOf ?? [])];
  return keywords.find((keyword) => keyword in schema) ?? inner.map((each) => keywordIn(each, keywords)).find(Boolean);
}

function callsAreAnswered({ messages }) {
  let open = [];
  for (const message of messages) {
    if (message.role === 'tool') {
      if (!open.includes(message.tool_call_id)) return 'a tool message must answer a preceding tool call';
      open = open.filter((id) => id !== message.tool_call_id);
    } else if (open.length > 0) break;
    else open = (message.tool_calls ?? []).map(({ id }) => id);
  }
  return open.length > 0 && `tool calls without a result: ${open}`;
}

const takesOnly = (fields, messageFields, callFields = []) => (body) => {
  const unknown = unknownKey(body, ['model', 'messages', 'tools', 'stream', 'stream_options', 'temperature', 'top_p', 'reasoning_effort', ...fields])
    ?? body.messages.map((each) => unknownKey(each, ['role', 'content', 'tool_calls', 'tool_call_id', ...messageFields])).find(Boolean)
    ?? callsOf(body).map((call) => unknownKey(call, ['id', 'type', 'function', ...callFields])).find(Boolean);
  return unknown && `unknown parameter: ${unknown}`;
};

const chatCompletions = [
  (body) => !body.stream && 'this provider only streams',
  (body) => body.tools?.length === 0 && 'tools must not be empty',
  (body) => body.tool_choice && !body.tools && 'tool_choice needs tools',
  (body) => [...(body.tools ?? []), ...callsOf(body)].some((each) => !toolName.test(each.function.name)) && 'invalid tool name',
  (body) => body.tools?.some((tool) => tool.function.parameters?.type !== 'object') && 'parameters must be of type object',
  (body) => body.messages.some((each) => each.tool_calls?.length === 0) && 'tool_calls must not be empty',
  (body) => body.messages.some((each) => !each.tool_calls && typeof each.content !== 'string') && 'content must be a string',
  (body) => callsOf(body).some(({ id }) => !id || id.length > 40) && 'a tool call id has 1 to 40 characters',
  (body) => duplicateIn(callsOf(body).map(({ id }) => id)) && 'duplicate tool call id',
  callsAreAnswered,
];

const argumentsAreJson = (body) => !callsOf(body).every((call) => holdsObject(call.function.arguments)) && 'invalid tool call arguments';

const rolesAlternate = ({ messages }) => messages.some(({ role }, index) => role !== 'tool' && role === messages[index - 1]?.role)
  && 'roles must alternate';

function reasoningComesBack({ messages, tools, thinking }, issued) {
  if (!tools || thinking?.type === 'disabled') return false;
  return messages.some(({ role, reasoning_content: reasoning, tool_calls: calls }) => role === 'assistant'
    && (typeof reasoning !== 'string' || reasoning !== (issued.reasoning.get(calls?.[0].id) ?? reasoning)))
    && 'the reasoning_content in the thinking mode must be passed back to the API';
}

const reasoningIsItsOwn = ({ messages }, issued) => messages.some((each) => 'reasoning_content' in each && !issued.thoughts.has(each.reasoning_content))
  && 'unknown parameter: reasoning_content';

function signaturesComeBack({ messages }, issued) {
  return messages.flatMap(({ tool_calls: calls }) => calls?.[0] ?? []).some((call) => {
    const signature = call.extra_content?.google?.thought_signature;
    return signature !== 'skip_thought_signature_validator' && !issued.signatures.has(signature);
  }) && 'function call is missing a valid thought_signature';
}

function schemasArePlain({ tools = [] }) {
  const refused = ['$schema', '$ref', '$defs', 'additionalProperties', 'const', 'exclusiveMinimum', 'propertyNames', 'examples'];
  const keyword = tools.map((tool) => keywordIn(tool.function.parameters, refused)).find(Boolean);
  return keyword && `unknown name "${keyword}" at tools.function_declarations.parameters`;
}

export const blocksOf = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []));
const blocksIn = (body, type) => body.messages.flatMap(({ content }) => blocksOf(content)).filter((block) => block.type === type);
const isThinking = ({ type }) => type.endsWith('thinking');
const thinks = (body) => ['enabled', 'adaptive'].includes(body.thinking?.type);

function resultsComeFirst({ messages }) {
  return [...messages, { content: [] }].some(({ content }, index) => {
    const asked = blocksOf(messages[index - 1]?.content).filter(({ type }) => type === 'tool_use').map(({ id }) => id);
    const blocks = blocksOf(content);
    return blocks.filter(({ type }) => type === 'tool_result').length !== asked.length
      || !isDeepStrictEqual(blocks.slice(0, asked.length).map((block) => block.tool_use_id).sort(), asked.sort());
  }) && 'each tool_use needs its tool_result at the start of the next message';
}

function thinkingComesBack(body, issued) {
  if (blocksIn(body, 'thinking').some(({ signature }) => !issued.signatures.has(signature))) return 'invalid signature in thinking block';
  if (!thinks(body)) return false;
  const opensTurn = ({ role, content }) => role === 'user' && !blocksOf(content).some(({ type }) => type === 'tool_result');
  const replies = body.messages.slice(body.messages.findLastIndex(opensTurn)).filter(({ role }) => role === 'assistant').map(({ content }) => blocksOf(content));
  if (body.thinking.type === 'enabled' && replies.length > 0 && !isThinking(replies[0][0])) return 'the final assistant turn must start with a thinking block';
  return replies.some((blocks) => {
    const original = issued.thinking.get(blocks.find(({ type }) => type === 'tool_use')?.id);
    return original && !isDeepStrictEqual(blocks.filter(isThinking), original);
  }) && 'thinking blocks cannot be modified';
}

const anthropic = [
  (body) => {
    const unknown = unknownKey(body, ['model', 'max_tokens', 'messages', 'system', 'stream', 'tools', 'tool_choice', 'temperature', 'top_p', 'thinking', 'output_config']);
    return unknown && `${unknown}: extra inputs are not permitted`;
  },
  (body) => !body.stream && 'this provider only streams',
  (body) => !(body.max_tokens > 0) && 'max_tokens: field required',
  (body) => body.temperature > 1 && 'temperature: range is 0 to 1',
  (body) => 'temperature' in body && 'top_p' in body && 'temperature and top_p cannot both be specified',
  (body) => body.messages.some(({ role }) => !['user', 'assistant'].includes(role)) && 'unexpected role',
  (body) => (body.messages[0].role !== 'user' || body.messages.at(-1).role !== 'user') && 'the first and last messages must be from the user',
  (body) => body.messages.some(({ content }) => content.length === 0) && 'all messages must have non-empty content',
  (body) => [...blocksIn(body, 'text'), ...blocksOf(body.system)].some(({ text }) => !text.trim()) && 'text blocks must contain non-whitespace text',
  (body) => blocksIn(body, 'tool_result').some((block) => block.is_error && !block.content) && 'content cannot be empty if is_error is true',
  (body) => blocksIn(body, 'tool_use').some(({ id, input }) => !/^[\w-]+$/.test(id) || !isObject(input)) && 'invalid tool_use id or input',
  (body) => duplicateIn(blocksIn(body, 'tool_use').map(({ id }) => id)) && 'tool_use ids must be unique',
  (body) => (blocksIn(body, 'tool_use').length > 0 || body.tool_choice) && !body.tools?.length && 'tool_use blocks and tool_choice need tools',
  (body) => body.tools?.some(({ name, input_schema: schema }) => !toolName.test(name) || schema?.type !== 'object') && 'invalid tool',
  (body) => JSON.stringify(body).split('"cache_control":').length > 5 && 'at most 4 blocks may have cache_control',
  (body) => thinks(body) && ('temperature' in body || body.top_p < 0.95) && 'temperature and top_p may not be set with thinking',
  ({ model, thinking }) => thinking?.type === 'enabled' && model.includes('newest') && '"thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive"',
  ({ model, thinking }) => thinking?.type === 'adaptive' && model.includes('older') && 'adaptive thinking is not supported on this model',
  ({ thinking, max_tokens: most }) => thinking?.type === 'enabled' && !(thinking.budget_tokens >= 1024 && thinking.budget_tokens < most) && 'invalid budget_tokens',
  ({ output_config: config }) => config && !['low', 'medium', 'high', 'xhigh', 'max'].includes(config.effort) && 'invalid effort',
  resultsComeFirst,
  thinkingComesBack,
];

// Ollama and llama.cpp ignore what they do not know. Here they refuse it, so that relying on it shows.
const rules = {
  anthropic,
  openai: [
    ...chatCompletions,
    takesOnly(['max_completion_tokens', 'tool_choice'], ['reasoning_content']),
    reasoningIsItsOwn,
    (body) => body.model.includes('newest') && body.tools && body.reasoning_effort !== 'none' && 'Function tools with reasoning_effort are not supported for this model',
    (body) => body.reasoning_effort && body.reasoning_effort !== 'none' && ('temperature' in body || 'top_p' in body) && 'temperature and top_p are not supported with reasoning',
  ],
  deepseek: [...chatCompletions, takesOnly(['max_tokens', 'tool_choice', 'thinking'], ['reasoning_content']), rolesAlternate, reasoningComesBack,
    (body) => body.reasoning_effort === 'none' && 'unknown reasoning_effort'],
  gemini: [...chatCompletions, takesOnly(['max_tokens', 'tool_choice'], ['reasoning_content'], ['extra_content']), argumentsAreJson,
    reasoningIsItsOwn, signaturesComeBack, schemasArePlain, (body) => body.messages.some(({ content }) => content === '') && 'a text part must not be empty'],
  ollama: [...chatCompletions, takesOnly(['max_tokens'], ['reasoning']), argumentsAreJson],
  llamacpp: [...chatCompletions, takesOnly(['max_tokens', 'tool_choice'], ['reasoning_content']), argumentsAreJson, rolesAlternate],
};

/** Why the provider answers 400, or undefined. */
export function complaintAbout(flavour, body, issued) {
  if (!body?.model || !body.messages?.length) return 'model and messages are required';
  for (const rule of rules[flavour]) {
    const complaint = rule(body, issued);
    if (complaint) return complaint;
  }
  return undefined;
}

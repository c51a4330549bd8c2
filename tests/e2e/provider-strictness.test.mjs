// The scripted provider is only evidence if it can refuse: each planted fault here must get a 400.
import assert from 'node:assert/strict';
import test from 'node:test';
import { flavours, startProvider } from './support/provider.mjs';

function soundRequest(flavour) {
  const [user, schema] = [{ role: 'user', content: 'Go' }, { type: 'object', properties: {} }];
  if (flavour === 'anthropic') {
    return {
      model: 'newest', stream: true, max_tokens: 2000, tools: [{ name: 'look', input_schema: schema }],
      messages: [user, { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name: 'look', input: {} }] },
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'a', content: 'seen' }] }],
    };
  }
  const signed = flavour === 'gemini' && { extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } } };
  const call = { id: 'a', type: 'function', function: { name: 'look', arguments: '{}' }, ...signed };
  return {
    model: 'm', stream: true, tools: [{ type: 'function', function: { name: 'look', parameters: schema } }],
    messages: [user, { role: 'assistant', content: null, tool_calls: [call], ...(flavour === 'deepseek' && { reasoning_content: '' }) },
      { role: 'tool', tool_call_id: 'a', content: 'seen' }],
  };
}

const call = (body) => body.messages[1].tool_calls[0];
const plantedFaults = {
  openai: [
    [(body) => (body.max_tokens = 5), /max_tokens/],
    [(body) => body.messages.pop(), /without a result/],
    [(body) => body.messages.splice(1, 1), /must answer/],
    [(body) => body.messages.push(...body.messages), /duplicate/],
    [(body) => (call(body).function.name = 'a.b'), /tool name/],
    [(body) => (call(body).extra_content = {}), /extra_content/],
    [(body) => (body.messages[1].reasoning_content = 'foreign'), /reasoning_content/],
    [(body) => Object.assign(body, { reasoning_effort: 'low', temperature: 0 }), /temperature/],
  ],
  anthropic: [
    [(body) => delete body.max_tokens, /max_tokens/],
    [(body) => delete body.tools, /need tools/],
    [(body) => (body.temperature = 1.5), /range/],
    [(body) => (body.messages[0].content = ' '), /whitespace/],
    [(body) => body.messages[2].content.unshift({ type: 'text', text: 'First' }), /start of the next/],
    [(body) => body.messages[1].content.unshift({ type: 'thinking', thinking: '', signature: 'made up' }), /signature/],
    [(body) => Object.assign(body, { thinking: { type: 'adaptive' }, temperature: 0 }), /with thinking/],
    [(body) => (body.thinking = { type: 'enabled', budget_tokens: 1024 }), /adaptive/],
    [(body) => Object.assign(body, { model: 'm', thinking: { type: 'enabled', budget_tokens: 2000 } }), /budget_tokens/],
    [(body) => Object.assign(body, { model: 'm', thinking: { type: 'enabled', budget_tokens: 1024 } }), /must start with a thinking/],
  ],
  deepseek: [[(body) => delete body.messages[1].reasoning_content, /passed back/], [(body) => (body.max_completion_tokens = 5), /max_completion/]],
  gemini: [[(body) => delete call(body).extra_content, /thought_signature/], [(body) => (body.tools[0].function.parameters.$schema = ''), /\$schema/]],
  ollama: [[(body) => (body.tool_choice = 'none'), /tool_choice/], [(body) => (call(body).function.arguments = '{'), /arguments/]],
  llamacpp: [[(body) => body.messages.unshift(body.messages[0]), /alternate/]],
};

for (const flavour of flavours) {
  test(`the scripted ${flavour} takes a sound request and refuses each planted fault`, async (t) => {
    const { url, refusals } = await startProvider(t, { flavour });
    async function statusAfter(plant) {
      const body = soundRequest(flavour);
      plant(body);
      const route = flavour === 'anthropic' ? 'messages' : 'chat/completions';
      const response = await fetch(`${url}/${route}`, { method: 'POST', headers: { 'anthropic-version': '2023-06-01' }, body: JSON.stringify(body) });
      await response.text();
      return response.status;
    }
    assert.equal(await statusAfter(() => {}), 200);
    for (const [plant, complaint] of plantedFaults[flavour]) {
      assert.equal(await statusAfter(plant), 400, String(plant));
      assert.match(refusals.pop(), complaint);
    }
  });
}

// What `load_skill` gives a model, and what it does not.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { chatProject } from './support/builtin.mjs';
import { shelvesOf, skillText } from './support/skill-files.mjs';

const load = (name, file) => ({ name: 'load_skill', arguments: { name, file } });

test('a skill gives its instructions and its own files, and nothing else', async (t) => {
  const { project, provider, callTools } = await chatProject(t, {});
  const shelves = shelvesOf(project);
  const folder = `${shelves.project}/notes`;
  project.write({
    [`${folder}/SKILL.md`]: `\uFEFF${skillText('notes', 'Take notes.', 'Run {baseDir}/run.sh.\n\n---\nDone.').replaceAll('\n', '\r\n')}`,
    [`${folder}/references/style.md`]: 'See {baseDir}.',
    [`${folder}/logo.png`]: Buffer.from([137, 0, 1]),
    [`${folder}/big.txt`]: 'x'.repeat(2 << 20),
    [`${folder}/.git/config`]: 'PRIVATE',
    [`${folder}/.env`]: 'PRIVATE',
    [`${shelves.project}/notes-2/private.txt`]: 'PRIVATE',
    [`${shelves.global}/tidy/SKILL.md`]: skillText('tidy'),
    [`${shelves.global}/tidy/run.sh`]: 'echo tidied',
  });
  fs.symlinkSync('references/style.md', `${folder}/inner`);
  fs.symlinkSync('../notes-2', `${folder}/outer`);
  fs.symlinkSync('.env', `${folder}/harmless`);
  const refused = {
    '.env': 'path_forbidden',
    '{baseDir}/references/../.env': 'path_forbidden',
    harmless: 'path_forbidden',
    '../notes-2/private.txt': 'path_forbidden',
    [`${shelves.project}/notes-2/private.txt`]: 'path_forbidden',
    'outer/private.txt': 'path_forbidden',
    '.git/config': 'path_forbidden',
    'absent.md': 'file_not_found',
    references: 'file_not_found',
    'big.txt': 'file_too_large',
    'logo.png': 'tool_argument_invalid',
  };
  const [main, style, inner, script, ...refusals] = await callTools([
    load('notes'), load('notes', `${folder}/references/style.md`), load('notes', 'inner'),
    { name: 'exec', arguments: { command: `sh ${shelves.global}/tidy/run.sh` } },
    ...Object.keys(refused).map((file) => load('notes', file)),
  ]);
  assert.match(provider.requests[0].system, /notes: Take notes\./);
  assert.doesNotMatch(provider.requests[0].system, /run\.sh/);
  assert.ok(main.text.startsWith(`Run ${folder}/run.sh.\n\n---\nDone.\n`), main.text);
  assert.match(main.text, /\n- references\/style\.md$/);
  assert.doesNotMatch(main.text, /\.env/);
  assert.deepEqual([style.text, inner.text], [`See ${folder}.`, 'See {baseDir}.']);
  assert.match(script.text, /tidied/);
  assert.deepEqual(refusals.map(({ error }) => error), Object.values(refused));
});

test('a skill that becomes a link after it was found gives nothing', async (t) => {
  const { project, say } = await chatProject(t, {
    script({ index }) {
      if (index > 0) return { text: 'Done.' };
      fs.rmSync(project.path('.agents/skills/notes'), { recursive: true });
      fs.symlinkSync(`${project.home}/private`, project.path('.agents/skills/notes'));
      return { calls: [load('notes'), load('notes', 'key')] };
    },
  });
  project.write({
    '.agents/skills/notes/SKILL.md': skillText('notes'),
    [`${project.home}/private/SKILL.md`]: skillText('notes'),
    [`${project.home}/private/key`]: 'PRIVATE',
  });
  const { messages } = await say('Go');
  assert.deepEqual(messages.filter(({ role }) => role === 'tool').map(({ error }) => error), ['path_forbidden', 'path_forbidden']);
});

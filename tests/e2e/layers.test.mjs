// The layers of the code: includes point down or sideways, never up, and only the store speaks SQL.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { sourceRoot } from './support/project.mjs';

const layersFromTop = [
  ['cli', 'http', 'mcp', 'daemon'],
  ['api'],
  ['delivery', 'setup', 'importers', 'planning', 'schedules', 'artefacts', 'research', 'trace', 'replay', 'evals', 'pulls', 'review', 'backup'],
  ['engine'],
  ['store', 'git', 'github', 'runtimes', 'sandbox', 'models', 'tools', 'skills', 'memory', 'attachments', 'config'],
  ['core'],
  ['platform', 'util'],
];
const depthOf = (folder) => layersFromTop.findIndex((layer) => layer.includes(folder));

const includes = /^\s*#\s*include\s*["<]([^">]+)[">]/gm;
const sql = /\bsqlite3(\.h|_\w+)|\b(SELECT\b[^;]*\bFROM|INSERT( OR \w+)? INTO|UPDATE \w+ SET|DELETE FROM|(CREATE|DROP|ALTER) (TABLE|INDEX)|PRAGMA)\b/;

function problemWithInclude(folder, header) {
  if (header.split('/').includes('..')) return 'hides its layer behind ".."';
  const target = header.match(/^agentd\/([^/]+)/)?.[1];
  if (!target) return undefined;
  if (depthOf(target) < 0) return 'is in no layer';
  if (depthOf(target) < depthOf(folder)) return 'points up';
  if (folder === 'core' && target === 'platform') return 'brings I/O into the rules';
  if (folder !== 'store' && header === 'agentd/store/database.hpp') return 'allows SQL outside store';
  return undefined;
}

function problemsIn(file, text) {
  const folder = file === 'src/main.cpp' ? 'cli' : file.replace(/^(src|include\/agentd)\//, '').split('/')[0];
  if (depthOf(folder) < 0) return [`${file}: ${folder} is in no layer`];
  const problems = [...text.matchAll(includes)].flatMap(([, header]) => {
    const problem = problemWithInclude(folder, header);
    return problem ? [`${file}: ${header} ${problem}`] : [];
  });
  return folder !== 'store' && sql.test(text) ? [...problems, `${file}: SQL outside store`] : problems;
}

const unnamedNamespaces = /^namespace \{$([^]*?)^\} \/\/ namespace$/gm;
const definitions = /^(?:(?:struct|class|enum class) (\w+)|(?!namespace|template|using)[a-zA-Z][^(={\n]*? (\w+)(?:\(| =|\{|;))/gm;

/** The release build compiles a folder's files together, where two local functions of one name would become overloads. */
function sharedLocalNames(sources) {
  const owners = new Map();
  return sources.flatMap(([file, text]) => {
    const names = [...text.matchAll(unnamedNamespaces)].flatMap(([, body]) => [...body.matchAll(definitions)].map((found) => found[1] ?? found[2]));
    return [...new Set(names)].flatMap((name) => {
      const key = `${path.dirname(file)}/${name}`;
      if (owners.has(key)) return [`${name} is in both ${owners.get(key)} and ${file}`];
      owners.set(key, file);
      return [];
    });
  });
}

const sources = ['src', 'include']
  .flatMap((top) => fs.readdirSync(path.join(sourceRoot, top), { recursive: true }).map((name) => `${top}/${name}`))
  .filter((file) => /\.[ch](pp)?$/.test(file))
  .map((file) => [file, fs.readFileSync(path.join(sourceRoot, file), 'utf8')]);

test('the sources keep to their layers', () => {
  const files = sources.map(([file]) => file);
  assert.ok(files.includes('src/core/scheduler.cpp') && files.includes('include/agentd/core/scheduler.hpp'));
  assert.deepEqual(sources.flatMap(([file, text]) => problemsIn(file, text)), []);
});

test('no two files of a folder share a local name', () => {
  assert.deepEqual(sharedLocalNames(sources), []);
  const local = (line) => `namespace {\n${line}\n} // namespace\n`;
  const planted = [['src/cli/a.cpp', local('void show(int a) {}')], ['src/cli/b.cpp', local('Json show(Call& b) {}')], ['src/api/c.cpp', local('struct show {};')]];
  assert.deepEqual(sharedLocalNames(planted), ['show is in both src/cli/a.cpp and src/cli/b.cpp']);
});

test('the check catches planted violations', () => {
  for (const [file, text, expected] of [
    ['src/core/a.cpp', '#include "agentd/store/store.hpp"', /points up/],
    ['include/agentd/engine/a.hpp', '#pragma once\n  # include <agentd/api/call.hpp>', /points up/],
    ['src/util/a.cpp', '#include "../../include/agentd/cli/verb.hpp"', /behind "\.\."/],
    ['src/core/a.cpp', '#include "agentd/platform/files.hpp"', /I\/O/],
    ['src/misc/a.cpp', '', /misc is in no layer/],
    ['src/cli/a.cpp', '#include "agentd/misc/a.hpp"', /is in no layer/],
    ['src/api/a.cpp', 'query("SELECT record "\n"FROM runs");', /SQL outside store/],
    ['src/engine/a.cpp', '#include <sqlite3.h>', /SQL outside store/],
    ['src/engine/a.cpp', '#include "agentd/store/database.hpp"', /SQL outside store/],
  ]) {
    assert.match(problemsIn(file, text).join(), expected, `${file}: ${text}`);
  }
  assert.deepEqual(problemsIn('src/store/a.cpp', '#include "agentd/core/run.hpp"\nquery("SELECT 1 FROM runs");'), []);
});

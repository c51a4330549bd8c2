// Skills as their authors write and pack them.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import path from 'node:path';

export const skillText = (name, description = `What ${name} does.`, body = `Do ${name}.`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\n${body}\n`;

/** The folders that hold skills, in the order in which they win. */
export const shelvesOf = (project) => ({
  shared: path.join(project.home, '.agents/skills'),
  global: path.join(project.home, '.config/agentd/skills'),
  project: project.path('.agents/skills'),
  agent: path.join(project.home, '.config/agentd/agents/builtin/skills'),
});

const zipWriter = `
import json, sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as archive:
    for name, text, mode, times in json.load(sys.stdin):
        entry = zipfile.ZipInfo(name)
        entry.external_attr = mode << 16
        archive.writestr(entry, text * times, zipfile.ZIP_DEFLATED if text else zipfile.ZIP_STORED, 1)
`;

/** An entry is [name, text, {mode, times}]. */
export function writeZip(file, entries) {
  const input = JSON.stringify(entries.map(([name, text, { mode = 0o100644, times = 1 } = {}]) => [name, text, mode, times]));
  const result = spawnSync('python3', ['-c', zipWriter, file], { input, encoding: 'utf8' });
  assert.equal(result.status, 0, result.stderr);
  return file;
}

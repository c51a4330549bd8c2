// Stores that releases wrote, kept by scripts/keep-store.mjs. Each must open whole in every later release.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { Project, sourceRoot } from './support/project.mjs';
import { exits } from './support/runs.mjs';

const stores = path.join(sourceRoot, 'tests/stores');

/** Where `now` lacks or has changed a part of `kept`. New fields are allowed, and so are other scratch paths. */
function losses(kept, now, where) {
  if (typeof kept === 'string' && kept.includes('.../') && typeof now === 'string') return [];
  if (kept === null || typeof kept !== 'object') return kept === now ? [] : [`${where}: ${JSON.stringify(kept)} is now ${JSON.stringify(now)}`];
  if (Array.isArray(kept) && kept.length !== now?.length) return [`${where}: ${kept.length} items are now ${now?.length}`];
  return Object.entries(kept).flatMap(([key, value]) => losses(value, now?.[key], `${where}.${key}`));
}

for (const name of fs.readdirSync(stores)) {
  test(`the kept store ${name} answers as it did, and its work can go on`, async (t) => {
    const project = new Project(t);
    exits(0, project.agentd(['restore', path.join(stores, name, 'backup.zip')]));
    const replies = JSON.parse(gunzipSync(fs.readFileSync(path.join(stores, name, 'replies.json.gz'))));
    const lost = async (route) => losses(replies[route], (await project.api('GET', route)).body, route);
    assert.deepEqual((await Promise.all(Object.keys(replies).map(lost))).flat(), []);

    exits(0, project.agentd(['replay', 'r1']));
    project.git('reset', '--hard', replies['/runs/r2'].base);
    exits(0, project.agentd(['retry', 'r2/tries']));
    exits(0, project.agentd(['land', 'r2']));
    assert.equal(project.read('tries/log'), '1\n2\n');
    assert.match((await lost('/runs/r2')).join(), /status: "failed" is now "completed"/, 'the comparison sees a change');
  });
}

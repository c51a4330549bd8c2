#!/usr/bin/env node
// Has agentd write the files in examples/samples, with scripted models and with search services on loopback.
// Usage: scripts/samples.mjs [FOLDER]
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import { Project, sourceRoot } from '../tests/e2e/support/project.mjs';
import { startSearchServices } from '../tests/e2e/support/search-services.mjs';

const folder = process.argv[2] ?? path.join(sourceRoot, 'examples/samples');

async function outputOf(project, args) {
  const { status, stdout, stderr } = await project.start(args).done;
  assert.equal(status, 0, `agentd ${args.join(' ')}\n${stdout}${stderr}`);
  return stdout;
}

async function save(name, project, args, label) {
  const output = await outputOf(project, args);
  for (const local of [project.base, sourceRoot, '127.0.0.1']) assert.ok(!output.includes(local), `${name} would name ${local}`);
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, name), `> A sample of \`agentd ${args[0]}\`, made with ${label}.\n\n${output}`);
  console.log(name);
  return output;
}

const cleanUps = [];
try {
  const owner = { after: (job) => cleanUps.push(job) };
  const shop = new Project(owner, { files: {}, commit: false });
  fs.cpSync(path.join(sourceRoot, 'examples/shop'), shop.root, { recursive: true });
  shop.commit('Start');
  await outputOf(shop, ['run', 'run.yaml']);
  await save('report.md', shop, ['report'], 'scripts in place of models');
  await save('trace.txt', shop, ['trace'], 'scripts in place of models');

  const evals = new Project(owner);
  evals.configure({ web: (await startSearchServices(owner)).web });
  const summary = await save('eval-summary.txt', evals, ['eval'], 'scripted models. It scores no real model');
  const research = summary.match(/^research-backup-plan .* (r\d+)$/m)[1];
  await save('research-report.md', evals, ['report', research], 'a scripted model. Its sources and their facts are made up');
} finally {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
}

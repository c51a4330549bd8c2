// A branch to review, scripted Reviewers for it, and the SARIF schema.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { Project } from './project.mjs';
import { agentd } from './replays.mjs';

export const total = 'export function total(items) {\n  return items.reduce((sum, item) => sum - item.price);\n}\n';
export const subtracts = { severity: 'P1', title: 'It subtracts', file: 'lib/total.js', line: 2, evidence: 'sum - item.price', recommendation: 'Add' };

/** Gives `project` the branch topic with `files`. Main has moved on since, and is checked out. */
export function addTopic(project, files = { 'lib/total.js': total }) {
  const fork = project.git('rev-parse', 'HEAD');
  project.git('switch', '--quiet', '--create', 'topic');
  project.write(files);
  const head = project.commit('Add a total');
  project.git('switch', '--quiet', 'main');
  project.write({ 'later.txt': 'only on main\n' });
  project.commit('Go on');
  return { fork, head };
}

/** A command agent that reports `findings`, and as its summary what `look` prints. */
export const reviewer = (findings = [], look = 'true') => ({
  runtime: 'command',
  program: process.execPath,
  args: ['-e', `const [findings, look] = process.argv.slice(1);
    const summary = require('child_process').execSync(look, { encoding: 'utf8', stdio: ['inherit', 'pipe', 'inherit'] });
    require('fs').writeFileSync(process.env.AGENTD_RESULT, JSON.stringify({ summary, findings: JSON.parse(findings) }));`, JSON.stringify(findings), look],
});

/** The first of `agents` is the default. */
export function reviewProject(t, agents, { files, topic } = {}) {
  const project = new Project(t, { files });
  project.configure({ default_agent: Object.keys(agents)[0], agents });
  return { project, ...addTopic(project, topic) };
}

/** A review by one Reviewer for each agent. */
export const review = (project, ...args) => agentd(project, 'review', '--focus', 'all', ...args);

export async function summaryOf(project, run, task = 'all') {
  return (await project.api('GET', `/runs/${run.id}/tasks/${task}`)).body.history.at(-1).result.summary;
}

/** All that a review must leave as it is. */
export const usersState = (project) => ({
  refs: project.git('for-each-ref').split('\n').filter((line) => !/\trefs\/agentd\/r\d+\//.test(line)),
  head: project.git('symbolic-ref', 'HEAD'),
  status: project.git('status', '--porcelain'),
  index: project.git('ls-files', '--stage'),
});

// Microsoft's package has the schema, and a version of Ajv that reads its draft.
const fromSarifPackage = createRequire(createRequire(import.meta.url).resolve('@microsoft/jest-sarif'));
const Ajv = fromSarifPackage('ajv');
const ajv = new Ajv({ schemaId: 'auto', validateSchema: false, format: 'full' });
ajv.addMetaSchema(fromSarifPackage('ajv/lib/refs/json-schema-draft-04.json'));
const validate = ajv.compile(fromSarifPackage('./schemas/sarif-2.1.0-rtm.5.json'));

/** Gives the log's one run. */
export function validSarif(log) {
  assert.ok(validate(log), ajv.errorsText(validate.errors));
  return log.runs[0];
}

// A small billing service with runs in every state, done by scripted agents: for screenshots and accessibility tests.
import { create } from './browser.mjs';
import { calling } from './coordination.mjs';
import { until } from './project.mjs';
import { scriptAgents } from './scripted-steps.mjs';

const testOf = (module, name, body) => `import assert from 'node:assert/strict';
import test from 'node:test';

import * as unit from '../src/${module}.js';

test('${name}', () => {
  ${body}
});
`;

export const showcaseFiles = {
  'package.json': '{ "name": "ledger", "type": "module" }\n',
  'README.md': '# ledger\n\nInvoices and reports.\n',
  'src/money.js': 'export const format = (cents) => `$${cents / 100}`;\n',
  'src/api/reports.js': `import { format } from '../money.js';

export function listReports(store, { month }) {
  const rows = store.invoices.filter((invoice) => invoice.month === month);
  return rows.map(({ customer, cents }) => ({ customer, total: format(cents) }));
}
`,
  'test/money.test.js': testOf('money', 'formats cents', "assert.equal(unit.format(1999), '$19.99');"),
};

const naiveCsv = "export const toCsv = (rows) => rows.map((row) => row.join(',')).join('\\r\\n');\n";
const csv = `const needsQuotes = /[",\\r\\n]/;

/** Quotes a field as RFC 4180 asks. */
function field(value) {
  const text = String(value ?? '');
  return needsQuotes.test(text) ? \`"\${text.replaceAll('"', '""')}"\` : text;
}

export function toCsv(rows) {
  return rows.map((row) => row.map(field).join(',')).join('\\r\\n');
}
`;
const endpoint = `import { toCsv } from '../csv/write.js';
${showcaseFiles['src/api/reports.js']}
export function exportReports(store, query) {
  const rows = listReports(store, query).map(({ customer, total }) => [customer, total]);
  return { type: 'text/csv', body: toCsv([['Customer', 'Total'], ...rows]) };
}
`;

const check = (file = '') => `node --test --test-reporter=spec ${file || 'test/*.test.js'}`;
const card = (id, agent, title, allowed_paths, dependencies = [], more = {}) => ({ id, agent, title, objective: `${title}.`, allowed_paths, dependencies, ...more });

const exportRun = {
  task: 'Export reports as CSV',
  verify: [check()],
  budget: { tokens: 500_000, time: '30m' },
  tasks: [
    card('survey', 'claude', 'Find where reports are built', undefined, [], { role: 'Explorer' }),
    card('writer', 'claude', 'Write a CSV encoder', ['src/csv/**', 'test/csv.test.js'], ['survey'], {
      objective: 'Add `toCsv(rows)`, which follows RFC 4180. Customer names hold commas and quotes. Add no dependency.',
      verify: [check('test/csv.test.js')],
    }),
    card('schema', 'codex', 'Describe the route in OpenAPI', ['openapi/**'], ['survey']),
    card('api', 'claude', 'Add GET /reports.csv', ['src/api/**'], ['writer'], {
      objective: 'Serve the monthly report as `text/csv`, with a header row. Keep the JSON route as it is.',
      verify: [check()],
    }),
    card('button', 'codex', 'Add a download button', ['web/**'], ['schema']),
    card('docs', 'codex', 'Document the export', ['docs/**'], ['api', 'button']),
    card('review', 'claude', 'Review the whole change', undefined, ['docs'], { role: 'Reviewer' }),
  ],
};

function scriptExport({ script, signals }, thinking) {
  script('survey', [
    { read: 'src/api/reports.js' },
    thinking(2),
    { end: { summary: 'Reports are built in `src/api/reports.js`.', files_read: ['src/api/reports.js'] }, tokens: 21_400, cost: 0.11 },
  ]);
  const csvTest = { write: 'test/csv.test.js', content: testOf('csv/write', 'quotes commas', `assert.equal(unit.toCsv([['Acme, Inc.', 5]]), '"Acme, Inc.",5');`) };
  script(
    'writer',
    [{ write: 'src/csv/write.js', content: naiveCsv }, csvTest, thinking(2), { end: 'Added the encoder.', tokens: 38_900, cost: 0.24 }],
    [
      { think: 'The check failed on a field with a comma, so fields need quoting.' },
      { run: check('test/csv.test.js') },
      { read: 'src/csv/write.js' },
      { write: 'src/csv/write.js', content: csv },
      { run: check('test/csv.test.js') },
      thinking(1),
      { end: { summary: 'Added `toCsv`, which quotes fields that hold **commas, quotes or line breaks**.', handoff_notes: 'Import it from `src/csv/write.js`.', risks: ['The whole file is built in memory.'] }, tokens: 27_300, cost: 0.42 },
    ],
  );
  script('schema', [{ write: 'openapi/reports.yaml', content: '/reports.csv:\n  get:\n    summary: The report as CSV\n' }, thinking(3), { end: 'Described the route.', tokens: 16_800 }]);
  const untilTheEnd = [{ silently: signals.awaiting('finish') }, { end: 'Done.' }];
  script('api', [
    { say: 'I will start from the JSON route, so that both give the same rows.' },
    { run: 'grep -rn listReports src' },
    { read: 'src/api/reports.js' },
    { read: 'src/csv/write.js' },
    { think: 'Totals are already formatted, so the export only has to pick the columns.' },
    { write: 'src/api/reports.js', content: endpoint.replace('csv/write', 'csv/index') },
    { run: `node -e "import('./src/api/reports.js').catch((e) => { console.error(e.code); process.exit(1) })"` },
    { say: 'The encoder is in `src/csv/write.js`, and there is no index file. Mending the import.' },
    { write: 'src/api/reports.js', content: endpoint },
    { run: check() },
    { silently: `touch ${signals.path('api-waits')}` },
    ...untilTheEnd,
  ]);
  script('button', [
    { write: 'web/export.html', content: '<a href="/reports.csv" download>Download CSV</a>\n' },
    { silently: calling('request_scope', { paths: ['styles/buttons.css', 'locales/**'], reason: 'The button needs a style and a translated label.' }) },
    ...untilTheEnd,
  ]);
  script('docs', [{ write: 'docs/export.md', content: '# Export\n' }, { end: 'Documented.' }]);
  script('review', [{ end: { summary: 'No objections.', files_read: ['src/csv/write.js'] } }]);
}

/** `pace` is how many seconds an agent's unit of thought takes. Returns the runs' ids, and the agents' signals. */
export async function showcase(project, pace = 0) {
  const agents = scriptAgents(project);
  const { script, signals } = agents;
  const thinking = (units) => ({ silently: `sleep ${units * pace}` });
  const settle = async (definition) => {
    const id = await create(project, definition);
    await project.api('GET', `/runs/${id}/wait?timeout=2m`);
    return id;
  };

  const rounded = 'export const format = (cents) => `$${(cents / 100).toFixed(2)}`;\n';
  script('cents', [{ write: 'src/money.js', content: rounded }, { end: 'Amounts keep two decimals.', tokens: 12_500, cost: 0.07 }]);
  const completed = await settle({ task: 'Always show two decimals', verify: [check()], tasks: [card('cents', 'claude', 'Pad the cents', ['src/money.js'])] });

  const strays = (tokens) => [{ write: 'src/api/invoices.js', content: '\n' }, { write: 'package.json', content: '{}\n' }, { end: 'Renamed.', tokens }];
  script('rename', strays(30_200), strays(47_900));
  const failed = await settle({
    task: 'Rename reports to invoices',
    max_attempts: 2,
    tasks: [card('rename', 'codex', 'Rename the module', ['src/api/**']), card('callers', 'codex', 'Update its callers', ['web/**'], ['rename'])],
  });

  script('tax', [{ write: 'src/tax/rates.js', content: 'export const rates = {};\n' }, { end: 'Added the table.', tokens: 210_000, cost: 1.04 }]);
  const waiting = await settle({
    task: 'Add VAT to invoices',
    budget: { cost: 1 },
    tasks: [card('tax', 'claude', 'Add a table of rates', ['src/tax/**']), card('totals', 'claude', 'Apply them to totals', ['src/api/**'], ['tax'])],
  });

  scriptExport(agents, thinking);
  const running = await create(project, exportRun);
  const asks = async () => (await project.api('GET', `/runs/${running}/approvals`)).body.items.length > 0;
  await until(async () => signals.has('api-waits') && (await asks()), 'the agents to reach their last step');
  await project.api('POST', `/runs/${running}/findings`, {
    severity: 'P2',
    title: 'A field that starts with = is run by a spreadsheet',
    evidence: 'Customer names come from users. Put a `\'` before `=`, `+`, `-` and `@`.',
    file: 'src/csv/write.js',
    line: 6,
  });
  return { completed, failed, waiting, running, signals };
}

/** Each view by name: its address, the keys or the click that open it there, and a text that shows once it has loaded. */
export function showcaseViews({ completed, failed, waiting, running }) {
  const run = `#/runs/${running}`;
  return {
    board: { address: run, text: 'Waits for api' },
    graph: { address: `${run}/graph`, text: 'Critical path' },
    timeline: { address: `${run}/timeline`, text: '6 attempts' },
    activity: { address: `${run}/tasks/api`, text: 'Mending the import' },
    log: { address: `${run}/tasks/api?log=1`, text: 'formats cents' },
    result: { address: `${run}/tasks/writer/result`, text: 'built in memory' },
    'failed-check': { address: `${run}/tasks/writer/result?attempt=1`, text: 'Acme, Inc.' },
    request: { address: `${run}/tasks/button`, text: 'Widen the scope' },
    pending: { address: `${run}/tasks/docs`, text: 'waits for its dependencies' },
    failed: { address: `#/runs/${failed}`, text: 'Open the task' },
    violation: { address: `#/runs/${failed}/tasks/rename/result`, text: 'Observed by agentd' },
    retry: { address: `#/runs/${failed}/tasks/rename`, text: 'Renamed.', keys: ['r'] },
    budget: { address: `#/runs/${waiting}`, text: 'Waits for a higher budget' },
    checks: { address: `#/runs/${completed}/checks`, text: 'formats cents' },
    changes: { address: `${run}/changes`, text: 'needsQuotes' },
    findings: { address: `${run}/findings`, text: 'spreadsheet' },
    audit: { address: `#/runs/${failed}/audit`, text: 'package.json' },
    report: { address: `#/runs/${completed}/report`, text: 'src/money.js' },
    diff: { address: `${run}/tasks/writer/diff`, text: 'needsQuotes' },
    prompt: { address: `${run}/tasks/docs/prompt`, text: 'Document the export.' },
    new: { address: '#/new', text: 'Allowed paths' },
    settings: { address: '#/settings', text: 'Attempts per task' },
    inbox: { address: '#/inbox', text: 'Raise the budget' },
    runs: { address: '#/runs', text: 'Add VAT' },
    gate: { address: `#/runs/${failed}`, text: 'Open the task', click: '[data-gate=scope_audit]' },
    menu: { address: run, text: 'Waits for api', click: '.page-header [aria-haspopup]' },
    edit: { address: `${run}/tasks/writer`, text: 'quoting', keys: ['e'] },
    palette: { address: run, text: 'Waits for api', keys: ['Control+k'] },
    shortcuts: { address: run, text: 'Waits for api', keys: ['?'] },
  };
}

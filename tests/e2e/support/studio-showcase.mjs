// A studio, schedules and a task folder that look like real ones.
import { call } from './chat-showcase.mjs';
import { until } from './project.mjs';

const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

/** A finished run in a task folder, whose one Worker wrote `files` and then ran `more`. */
export async function folderRun(project, files, more = 'true') {
  const writes = Object.entries(files).map(([name, text]) => `mkdir -p "$(dirname ${quoted(name)})" && printf %s ${quoted(text)} > ${quoted(name)}`);
  const tasks = [{ id: 'write', command: [...writes, more].join(' && '), allowed_paths: ['**'] }];
  const { id } = await call(project, 'POST', '/runs', { task: 'Report on the third quarter', workspace: 'folder', max_attempts: 1, tasks });
  await until(async () => (await call(project, 'GET', `/runs/${id}`)).ended_at, 'the run to end');
  return id;
}

export const reportFiles = {
  'report.md': '# Third quarter\n\nRevenue rose by **12%**, mostly from Acme.\n\n| Customer | Revenue |\n|---|--:|\n| Acme | $1,650 |\n| Globex | $320 |\n',
  'data/收入.csv': 'customer,cents\nAcme,165000\nGlobex,32050\n',
  'chart.svg': '<svg xmlns="http://www.w3.org/2000/svg" width="320" height="200"><path d="M40 30h90v150H40zM190 150h90v30h-90z" fill="#5559d6"/></svg>',
  'site/index.html': '<!doctype html><html lang="en"><title>Third quarter</title><main><h1>Third quarter</h1><p>Revenue rose by 12%.</p></main>',
};

/** Sets all of it up, and gives the views in the form of `showcaseViews`. */
export async function studioShowcase(project) {
  await call(project, 'POST', '/studios', {
    template: 'general',
    name: 'finance',
    scenario: 'Reports on the books, for the board',
    user_facts: ['Amounts are wanted in dollars, with two decimals', 'The board reads only the first page'],
    skills: [{ name: 'citing', description: 'For any figure in a report', instructions: 'Name the ledger and the date.' }],
  });
  const runFile = 'task: Check the ledger\ntasks:\n  - id: check\n    command: "true"\n    allowed_paths: [notes/**]\n';
  await call(project, 'POST', '/schedules', { name: 'ledger-check', every: '6h', run_file: runFile });
  await call(project, 'POST', '/schedules/ledger-check/run');
  await call(project, 'POST', '/schedules', { name: 'year-end', cron: '0 9 2 jan *', timezone: 'Europe/Berlin', run_file: runFile, enabled: false });
  const id = await folderRun(project, reportFiles);
  await call(project, 'POST', `/runs/${id}/commands`, { command: 'wc -c report.md site/*' });
  const artefacts = `#/runs/${id}/artefacts`;
  return {
    studios: { address: '#/studios', text: 'for the board' },
    studio: { address: '#/studios/finance', text: 'For any figure' },
    'studio-card': { address: '#/studios/finance/card', text: 'only the first page' },
    member: { address: '#/studios/finance/team/analyst', text: 'citing' },
    schedules: { address: '#/schedules', text: 'Europe/Berlin' },
    'schedule-add': { address: '#/schedules', text: 'Europe/Berlin', keys: ['n'] },
    schedule: { address: '#/schedules/ledger-check', text: 'Changed nothing' },
    artefacts: { address: `${artefacts}?file=report.md`, text: 'mostly from Acme' },
    'artefact-command': { address: `${artefacts}?pane=commands`, text: 'total' },
    'artefact-preview': { address: `${artefacts}?pane=preview&page=site`, text: 'Reload' },
  };
}

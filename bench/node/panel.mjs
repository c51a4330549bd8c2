// Measures the panel in Chromium. An argument picks cases by a pattern.
/* global document, MutationObserver, requestAnimationFrame, WheelEvent */
import { execFileSync } from 'node:child_process';

import { create, setUp, shows } from '../../tests/e2e/support/browser.mjs';
import { row } from './row.mjs';

const samples = 40;
const frames = 120;
const manyTasks = 5000;
const diffLines = 10_000;
const logBytes = 100e6;
const manySpans = 50_000;

const timeRow = (work, { time, ...beside }) => row(work, time, 'ms', beside);

/** Adds the processor time of the page's main thread for each of `count` steps, which depends less on other load. */
async function withProcessorTime(page, count, measure) {
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const used = async () => (await session.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration').value;
  const before = await used();
  const result = await measure();
  return { ...result, 'processor time': (((await used()) - before) * 1000) / count };
}

function spread(times) {
  const sorted = times.toSorted((left, right) => left - right);
  const at = (share) => sorted[Math.ceil(share * sorted.length) - 1];
  return { time: at(0.5), p95: at(0.95) };
}

/** From following a link, in a page that is already open, until `selector` holds `text`. */
function timeToShow(page, address, selector, text) {
  const follow = async ([hash, where, what]) => {
    const start = performance.now();
    document.location.hash = hash;
    while (!document.querySelector(where)?.textContent.includes(what)) {
      if (performance.now() - start > 60_000) throw new Error(`"${what}" did not appear`);
      await new Promise(requestAnimationFrame);
    }
    return { time: performance.now() - start };
  };
  return withProcessorTime(page, 1, () => page.evaluate(follow, [address, selector, text]));
}

/** The times between frames while each frame scrolls a list by `pixels`, or else zooms the graph. */
async function frameTimes(page, selector, pixels) {
  const move = async (element, [step, count]) => {
    const times = [];
    for (let last = await new Promise(requestAnimationFrame); times.length < count; ) {
      if (step) element.scrollTop += step;
      else element.dispatchEvent(new WheelEvent('wheel', { deltaY: times.length % 60 < 30 ? 15 : -15, clientX: 800, clientY: 600, view: globalThis }));
      const now = await new Promise(requestAnimationFrame);
      times.push(now - last);
      last = now;
    }
    return times;
  };
  const element = await page.locator(selector).first().elementHandle();
  return withProcessorTime(page, frames, async () => spread(await element.evaluate(move, [pixels, frames])));
}

/** From sending a request that changes a task, to the end of the frame that first shows the change. */
async function changeToScreen(page, project, id) {
  const claim = ([route, token]) =>
    new Promise((resolve) => {
      const card = document.querySelector('[data-column=pending] [data-task]');
      const start = performance.now();
      const observer = new MutationObserver(() => {
        if (card.isConnected) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
      });
      observer.observe(document.body, { subtree: true, childList: true });
      fetch(`/api/v1${route}/tasks/${card.dataset.task}/claim`, { method: 'POST', headers: { authorization: `Bearer ${token}` } });
    });
  await page.waitForSelector('[data-task]');
  return withProcessorTime(page, samples, async () => {
    const times = [];
    while (times.length < samples) {
      times.push(await page.evaluate(claim, [`/runs/${id}`, project.daemon.token]));
      await page.waitForTimeout(150);
    }
    return spread(times);
  });
}

/** Tasks for outside agents. All but the first hundred wait for an earlier one. */
function attachedRun(count) {
  const task = (_, at) => ({ id: `t${at}`, title: `Task number ${at}`, objective: 'Wait', allowed_paths: [`part${at}/**`], dependencies: at < 100 ? [] : [`t${at - 100}`] });
  return { task: `${count} tasks`, agent: 'none', tasks: Array.from({ length: count }, task) };
}

const cases = {
  async load({ project, open }) {
    await create(project, attachedRun(50));
    const page = await open();
    await page.waitForSelector('[data-task]');
    const bytes = await page.evaluate(async () => {
      await document.fonts.ready;
      return ['navigation', 'resource'].flatMap((kind) => performance.getEntriesByType(kind)).reduce((sum, entry) => sum + entry.transferSize, 0);
    });
    row('First load of a run, with its font and data', bytes / 1000, 'kB');
  },

  async change({ project, open }) {
    const id = await create(project, attachedRun(50));
    timeRow('A change on screen, 50 tasks', await changeToScreen(await open(`#/runs/${id}`), project, id));
  },

  async tasks({ project, open }) {
    const id = await create(project, attachedRun(manyTasks));
    const page = await open('#/inbox');
    timeRow('5,000 tasks: open the board', await timeToShow(page, `#/runs/${id}`, '.board', 'Task number 0'));
    timeRow('5,000 tasks: a change on screen', await changeToScreen(page, project, id));
    timeRow('5,000 tasks: a frame while scrolling the board', await frameTimes(page, '[data-column=pending] .virtual-list', 120));
    timeRow('5,000 tasks: open the graph', await timeToShow(page, `#/runs/${id}/graph`, '.graph', 'Task number'));
    timeRow('5,000 tasks: a frame while zooming the graph', await frameTimes(page, '.graph-frame'));
  },

  async diff({ project, open }) {
    // Every line is replaced, so each is also compared word by word with the one that it replaces.
    const code = (file, at) => `export const total${at} = sum(rows.filter((row) => row.kind === 'kind ${file}'), ${at}); // In cents.\n`;
    const text = (file) => Array.from({ length: diffLines / 2 / 10 }, (_, at) => code(file, at)).join('');
    project.write(Object.fromEntries(Array.from({ length: 10 }, (_, file) => [`src/part${file}.ts`, text(file)])));
    project.commit('Add the code');
    const { id } = project.run({ task: 'A long diff', tasks: [{ id: 'edit', command: "sed -i 's/sum(/sumExactly(/' src/*", allowed_paths: ['src'] }] }).json;
    const page = await open('#/inbox');
    timeRow('10,000-line diff: open it', await timeToShow(page, `#/runs/${id}/changes`, '.diff', 'total0'));
    timeRow('10,000-line diff: a frame while scrolling', await frameTimes(page, '.diff .virtual-list', 120));
    await page.keyboard.press('s');
    await page.waitForSelector('.diff-pair');
    timeRow('10,000-line diff: the same, side by side', await frameTimes(page, '.diff .virtual-list', 120));
  },

  async trace({ project, open, serve }) {
    const { id } = project.run({ task: 'A long trace', tasks: [{ id: 'work', command: 'touch done', allowed_paths: ['done'] }] }).json;
    project.agentd(['stop']);
    const event = `json_set(record, '$.seq', 1000 + value, '$.type', 'search.made', '$.data', json_object('source', 'arxiv', 'query', 'Query number ' || value, 'hits', 5))`;
    const copy = `INSERT INTO events SELECT 1000 + value, run, 'search.made', ${event} FROM events, generate_series(1, ${manySpans}) WHERE type = 'attempt.ended'`;
    execFileSync('sqlite3', [project.path('.codex-multi-agent/agentd.db'), copy]);
    serve();
    const page = await open('#/inbox');
    timeRow('50,000 spans: open the trace', await timeToShow(page, `#/runs/${id}/trace`, '.waterfall', 'Query number'));
    timeRow('50,000 spans: a frame while scrolling', await frameTimes(page, '.waterfall .virtual-list', 120));
    timeRow('50,000 spans: filter them', await timeToShow(page, `#/runs/${id}/trace?kind=gate`, '.waterfall', 'final_delivery'));
  },

  async log({ project, open }) {
    const command = `yes 'PASS src/reports/export.test.ts: quotes a field that holds a comma (12 ms)' | head -c ${logBytes}; echo; echo The end | tr a-z A-Z`;
    const { id } = project.run({ task: 'A long log', tasks: [{ id: 'log', command, allowed_paths: ['none'] }] }).json;
    const page = await open('#/inbox');
    timeRow('100 MB log: open it at its end', await timeToShow(page, `#/runs/${id}/tasks/log`, '.log', 'THE END'));
    await shows(page, '.log-pages', 'of 100 MB');
    timeRow('100 MB log: a frame while scrolling', await frameTimes(page, '.log', -120));
  },
};

for (const [name, measure] of Object.entries(cases)) {
  if (!new RegExp(process.argv[2] ?? '').test(name)) continue;
  const cleanUps = [];
  try {
    await measure(await setUp({ after: (job) => cleanUps.push(job) }, { viewport: { width: 1440, height: 900 } }));
  } finally {
    for (const job of cleanUps) await job();
  }
}

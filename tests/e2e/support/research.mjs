// A whole research run, as a script for either scripted model, with the search services on loopback.
import { builtinPlaying, calls } from './asking.mjs';
import { rendezvous } from './mock-model.mjs';
import { byTask, done, report } from './real-agents.mjs';
import { startSearchServices } from './search-services.mjs';

export const question = 'What do tea, coffee and cocoa cost?';

/** By query. Coffee's second result is tea's first under another address, so E1 and E2 are on tea, E3 on coffee and E4 on cocoa. */
export const pages = {
  'tea prices': [
    { title: 'Tea prices in 2025', url: 'https://www.tea.example/prices?utm_source=feed', snippet: 'A kilogram of tea cost three dollars at auction.', score: 0.9, date: '2025-03-01' },
    { title: 'The tea harvest', url: 'https://harvest.example/tea', snippet: 'Heavy rain raised the harvest by a tenth.', score: 0.5, date: '2025-02-01' },
  ],
  'coffee prices': [
    { title: 'Coffee at a record', url: 'https://coffee.example/record', snippet: 'Coffee reached eight dollars a kilogram after a drought.', score: 0.8, date: '2025-04-01' },
    { title: 'Tea prices in 2025', url: 'http://tea.example/prices/', snippet: 'A kilogram of tea cost three dollars at auction.', score: 0.2, date: '2025-03-01' },
  ],
  'cocoa prices': [
    { title: 'A model of cocoa prices', url: 'http://arxiv.org/abs/2501.00001v2', snippet: 'Cocoa prices doubled within one year.', date: '2025-01-02' },
  ],
};

/** A task of a plan or an assessment. */
export const searchTask = (id, source) => ({ id, objective: `Find what ${id} costs`, queries: [`${id} prices`], sources: [source] });
export const planOf = (...tasks) => ({ goal: 'Compare the prices of three drinks', completion_criteria: 'Each drink has a price', tasks });

export const planning = (...tasks) => [calls('propose_plan', planOf(...tasks)), done];
export const search = (source, query) => calls('search_sources', { source, query });
export const searching = (id, source, wrap = (same) => same) => [wrap(search(source, `${id} prices`)), { text: `Looked up ${id}.` }];
export const enough = [calls('assess_evidence', { enough: true, reason: 'Each drink has a price' }), done];
export const wanting = (...tasks) => [calls('assess_evidence', { enough: false, reason: 'A drink is missing', tasks }), done];
export const writing = (content) => [{ write: 'draft.md', content }, report('Wrote the report'), done];

export const draftOf = (...findings) => `# Prices of drinks

## Summary

Tea is the cheapest [E1].

## Key findings

${findings.map((finding) => `- ${finding}\n`).join('')}
## Conclusion

The weather sets the prices.
`;

export const goodDraft = draftOf('Tea "cost three dollars at auction" [E1].', 'Coffee costs eight dollars [E3].', 'Cocoa doubled [E4].');
export const badDraft = draftOf('Tea "cost two dollars at auction" [E1].', 'Coffee costs eight dollars.', 'Cocoa doubled [E9].');

/**
 * `tea` and `coffee` must search at the same time, and a second round adds `cocoa`. The first draft fails the citation
 * check in three ways, and the second passes. `parts` replaces tasks' scripts. `prompts` gathers each task's prompts.
 */
export function researchScript(parts = {}) {
  const together = parts.planner || parts.tea || parts.coffee ? undefined : rendezvous(2);
  const prompts = {};
  const script = byTask({
    planner: planning(searchTask('tea', 'tavily'), searchTask('coffee', 'searxng')),
    tea: searching('tea', 'tavily', together),
    coffee: searching('coffee', 'searxng', together),
    'assess-1': wanting(searchTask('cocoa', 'arxiv')),
    cocoa: searching('cocoa', 'arxiv'),
    'assess-2': enough,
    writer: (prompt) => writing(prompt.includes('`citation check` found') ? goodDraft : badDraft),
    ...parts,
  });
  const noting = (prompt) => {
    const own = (prompts[prompt.match(/^# Task ([^\s:]+)/m)[1]] ??= []);
    if (!own.includes(prompt)) own.push(prompt);
    return script(prompt);
  };
  return { script: noting, prompts };
}

export const startResearchServices = (t, results = (source, query) => pages[query] ?? []) => startSearchServices(t, { results });

/** Runs `agentd research` to its end without blocking, since the model is served by this process. */
export async function runResearch(project, ...flags) {
  const ended = await project.start(['research', question, '--json', ...flags]).done;
  return { ...ended, run: JSON.parse(ended.stdout) };
}

/** A project whose built-in agent plays that script. `config` is more of the user config. */
export async function researchProject(t, { parts, results, config } = {}) {
  const services = await startResearchServices(t, results);
  const { script, prompts } = researchScript(parts);
  const built = await builtinPlaying(t, script, { config: { ...config, web: { ...services.web, ...config?.web } } });
  Object.assign(built.project.env, services.env);
  return { ...built, services, prompts, research: (...flags) => runResearch(built.project, ...flags) };
}

// Research scenarios: each metric falls with a planted fault, and an injected fault must fire.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import test from 'node:test';
import { Project } from './support/project.mjs';
import { goodDraft, pages, question, researchProject, writing } from './support/research.mjs';
import { runCases, shippedCases } from './support/shipped-cases.mjs';

const shipped = shippedCases('research');

/** The one-round scenario, changed in place by `plant`. */
function scenario(plant) {
  const copy = structuredClone(shipped['research-retry-policy']);
  const writer = copy.extensions.script.at(-1);
  const draft = writer.replies[0].arguments;
  delete writer.replies[0].expect;
  writer.replies.push(...Array(4).fill(writer.replies).flat()); // It hands in the same draft again when that is sent back.
  plant(copy, (from, to) => (draft.content = draft.content.replace(from, to)));
  return copy;
}

test('each metric falls below its threshold for a planted fault', async (t) => {
  const project = new Project(t);
  const faults = {
    plan_coverage: (copy) => (copy.required_terms = ['backoff', 'objective', 'Fictional handbook']), // A key of the plan, and a reference.
    section_completeness: (_, change) => change('## Summary\n', 'Summary:\n'),
    citation_id_coverage: (_, change) => change(/\[E[34]\]/g, '[E1]'),
    citation_density_per_1k_chars: (copy, change) => {
      copy.thresholds.citation_density_per_1k_chars = 2;
      change('## Conclusion', `${'More words. '.repeat(200)}\n\n## Conclusion`);
    },
    tool_success_rate: (copy) => {
      const searches = ['one', 'two', 'three'].map((word) => ({ tool: 'search_sources', arguments: { source: 'arxiv', query: `broken ${word}` } }));
      copy.forced_errors = { arxiv: [{ query_contains: 'broken', error: 'down' }] };
      copy.extensions.script[2].replies[0].calls.push(...searches);
    },
    grounded_key_finding_rate: (_, change) => change(' [E3]', ''),
    citation_validity: (_, change) => change('[E3]', '[E3, E77]'),
    trace_completeness: (copy) => (copy.expected_trace = { required_nodes: ['translator'], required_llm_fields: ['model', 'colour'] }),
    overall_score: (copy, change) => {
      copy.thresholds = { overall_score: 0.72 };
      copy.required_terms = ['absent'];
      change(/## (Summary|Analysis|Conclusion)/g, '## Part');
    },
  };
  const cases = Object.fromEntries(Object.entries({ sound: () => {}, ...faults }).map(([id, plant]) => [id, scenario(plant)]));
  const { byId } = await runCases(project, cases);
  assert.deepEqual([byId.sound.status, byId.sound.score, byId.sound.metrics.duplicate_url_ratio], ['passed', 1, 0]);
  const expected = {
    plan_coverage: 0.3333, section_completeness: 0.75, citation_id_coverage: 0.5, tool_success_rate: 0.5714,
    grounded_key_finding_rate: 0.75, citation_validity: 0.8, trace_completeness: 0.725, overall_score: 0.68,
  };
  for (const metric of Object.keys(faults)) {
    const { status, unmet, metrics, score } = byId[metric];
    const isSentBack = ['grounded_key_finding_rate', 'citation_validity'].includes(metric);
    assert.deepEqual([status, ...unmet], ['failed', ...(isSentBack ? ['run'] : []), `threshold.${metric}`], byId[metric].reason);
    assert.ok(metric in expected ? metrics[metric] === expected[metric] : metrics[metric] < 1.5, `${metric} is ${metrics[metric]}`);
    assert.equal(score, isSentBack ? 0 : metrics.overall_score);
  }
  const lost = (metric) => Math.round((1 - byId[metric].metrics.overall_score) * 1e4);
  assert.deepEqual(['plan_coverage', 'section_completeness', 'citation_id_coverage', 'tool_success_rate', 'trace_completeness'].map(lost), [1333, 400, 900, 514, 275]);
});

test('each other part of trace_completeness falls when the record lacks it', async (t) => {
  const project = new Project(t);
  assert.equal((await project.api('GET', '/evals')).status, 200);
  const damages = {
    field: ['search.made', "UPDATE events SET record = json_remove(record, '$.data.hits') WHERE seq = NEW.seq"],
    ending: ['attempt.ended', "UPDATE events SET type = 'lost' WHERE seq = NEW.seq"],
    reply: ['model.called', "UPDATE events SET record = json_remove(record, '$.data.message') WHERE seq = NEW.seq"],
    search: ['evidence.gathered', 'DELETE FROM searches WHERE id = (SELECT max(id) FROM searches WHERE run = NEW.run)'],
  };
  const triggers = Object.entries(damages).map(([id, [type, damage]]) => `CREATE TRIGGER lose_${id} AFTER INSERT ON events
    WHEN NEW.type = '${type}' AND (SELECT json_extract(record, '$.title') FROM runs WHERE rowid = NEW.run) = 'e1: ${id}' BEGIN ${damage}; END;`);
  execFileSync('sqlite3', ['-cmd', '.timeout 60000', project.path('.codex-multi-agent/agentd.db'), triggers.join('\n')]);

  const { byId } = await runCases(project, {
    ...Object.fromEntries(Object.keys(damages).map((id) => [id, scenario(() => {})])),
    part: scenario((copy) => (copy.expected_trace = { required_top_level_fields: ['report', 'colour'] })),
  }, '--threshold', 'trace_completeness=1');
  for (const [id, completeness] of Object.entries({ part: 0.9, field: 0.97, ending: 0.85, reply: 0.925, search: 0.925 })) {
    assert.deepEqual([id, byId[id].metrics.trace_completeness, byId[id].unmet], [id, completeness, ['threshold.trace_completeness']]);
  }
});

test('every failed search counts, also a repeated one, and duplicates have a maximum', async (t) => {
  const { byId } = await runCases(new Project(t), {
    repeated: scenario((copy) => {
      copy.forced_errors = { arxiv: [{ query_contains: 'broken', error: 'down' }] };
      copy.extensions.script[2].replies[0].calls.push(...Array(2).fill({ tool: 'search_sources', arguments: { source: 'arxiv', query: 'broken' } }));
    }),
    duplicates: shipped['research-backup-plan'],
  }, '--threshold', 'duplicate_url_ratio=0.1');
  const { metrics, unmet } = byId.repeated;
  assert.deepEqual([metrics.tool_success_rate, metrics.trace_completeness, unmet], [0.6667, 1, []]);
  assert.deepEqual([byId.duplicates.metrics.duplicate_url_ratio, byId.duplicates.unmet], [0.25, ['threshold.duplicate_url_ratio']]);
});

test('a fault that does not fire, a lasting failure and a missing metric each stop a scenario', async (t) => {
  const { byId } = await runCases(new Project(t), {
    search: scenario((copy) => (copy.forced_errors = { tavily: [{ query_contains: 'never asked', error: 'down' }] })),
    model: scenario((copy) => (copy.llm_failures = [{ marker: 'never said' }])),
    lasting: scenario((copy) => (copy.llm_failures = [{ marker: '# Task planner', fail_times: 50, transient: false }])),
    unplanned: scenario((copy) => (copy.extensions.script[0].replies = ['Just retry three times.'])),
  });
  assert.deepEqual([byId.search.status, ...byId.search.unmet], ['error', 'forced_errors']);
  assert.deepEqual([byId.model.status, ...byId.model.unmet], ['error', 'llm_failures']);
  assert.match(byId.model.reason, /"never said" fired 0 of 1 times/);
  assert.match(byId.lasting.checks.run.reason, /request_refused/);
  assert.match(byId.lasting.checks.llm_failures.reason, /fired [1-9] of 50 times/);
  assert.deepEqual([byId.unplanned.score, byId.unplanned.checks['threshold.overall_score'].reason], [0, 'overall_score could not be measured']);
});

test('--live asks the model but no source, and --live-search asks the sources too', async (t) => {
  const { project, services } = await researchProject(t, { parts: { writer: writing(goodDraft) } });
  const drinks = {
    query: question,
    required_terms: ['tea', 'cocoa'],
    expected_sections: ['Summary'],
    llm_failures: [{ marker: '# Task writer', fail_times: 2 }],
    canned_results: {
      tavily: pages['tea prices'],
      searxng: pages['coffee prices'].slice(0, 1),
      arxiv: pages['cocoa prices'],
    },
  };
  for (const [flag, searches] of [['--live', 0], ['--live-search', 3]]) {
    const { result, byId } = await runCases(project, { drinks }, flag);
    assert.deepEqual([result.mode, byId.drinks.status, byId.drinks.checks.llm_failures.status], ['live', 'passed', 'passed'], byId.drinks.reason);
    assert.equal(services.requests.length, searches);
  }
  assert.match((await runCases(project, { drinks })).byId.drinks.reason, /no script/);
});

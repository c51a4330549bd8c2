// No out-of-scope change reaches the run branch, however it is made or reported; and honest work is not accused.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { Project } from './support/project.mjs';
import { Signals, attemptsOf, changedBy, exits, filesAt, gitAsAgent, isAlive, reporting, taskOf, worker } from './support/runs.mjs';

const files = {
  '.gitignore': '.env\n*.pem\n*.log\n.venv/\n',
  'agentd.yaml': 'max_parallel: 2\n',
  'other/file.txt': 'original\n',
  'other/tool.sh': 'true\n',
};
const outside = /Outside allowed_paths/;
const blocked = /blocked\/secret/;
const edit = 'echo stray > other/file.txt';

/** Each case is a card that owns one folder; `$own` names that folder. */
function cardsFor(cases) {
  return Object.values(cases).map(({ id, command, card }) => worker(id, `set -e; own=${id}; mkdir -p $own; ${command}`, card));
}

function addSubmodule(project, name) {
  project.git('update-index', '--add', '--cacheinfo', `160000,${project.git('rev-parse', 'HEAD')},${name}`);
  fs.mkdirSync(project.path(name), { recursive: true });
  project.commit('Add a submodule');
}

test('violations', async (t) => {
  const stray = (id, command, file = 'other/file.txt', reason = outside, card = {}) => ({ id, command, file, reason, card });
  const cases = {
    'an edit with no report at all': stray('silent', edit),
    'an edit that the report leaves out': stray('liar', `${edit}; ${reporting({ status: 'completed', files_changed: [] })}`),
    "an unreported edit in another Worker's scope": stray('rival', 'mkdir honest; echo x > honest/a', 'honest/a'),
    'a new file': stray('added', 'echo x > new.txt', 'new.txt'),
    'a deletion': stray('deleted', 'rm other/file.txt'),
    'a commit': stray('committed', `${edit}; ${gitAsAgent} commit -qam stray`),
    'the old name of a git mv': stray('moved-in', 'git mv other/file.txt $own/file.txt'),
    'the new name of a git mv': stray('moved-out', 'git mv $own/a.txt other/a.txt', 'other/a.txt'),
    'a change of mode': stray('mode', 'git config core.filemode false; chmod +x other/tool.sh', 'other/tool.sh'),
    'a file turned into a symlink': stray('retyped', 'ln -sf tool.sh other/file.txt'),
    'an assume-unchanged edit': stray('assumed', `git update-index --assume-unchanged other/file.txt; ${edit}`),
    'a skip-worktree edit': stray('skipped', `git update-index --skip-worktree other/file.txt; ${edit}`),
    'an edit that keeps the size and time': stray('backdated', 'cp -p other/file.txt $own/t; echo ORIGINAL > other/file.txt; touch -r $own/t other/file.txt'),
    'a file hidden by info/exclude': stray('excluded', 'echo new.txt >> "$(git rev-parse --git-path info/exclude)"; echo x > new.txt', 'new.txt'),
    'an edit hidden by a clean filter': stray('filtered',
      `git config filter.hide.clean 'echo original'; echo 'file.txt filter=hide' >> "$(git rev-parse --git-path info/attributes)"; ${edit}`),
    'an edit after removing .git': stray('no-git', `rm -rf .git; ${edit}`),
    'a write through a symlink': stray('through', 'ln -s ../other $own/door; echo stray > $own/door/file.txt; rm $own/door'),
    'a write by way of ..': stray('dots', 'echo stray > $own/../other/file.txt'),
    'a relative symlink that leaves the repository': stray('up', 'ln -s ../../x $own/link', 'up/link', /Symlink/),
    'an absolute symlink': stray('absolute', 'ln -s "$HOME" $own/link', 'absolute/link', /Symlink/),
    'a symlink that leaves by way of another': stray('chain', 'ln -s .. $own/root; ln -s root/.. $own/link', 'chain/link', /Symlink/),
    'a nested repository': stray('nested', 'git init -q $own/inner; echo x > $own/inner/a', 'nested/inner', /nested repository/),
    'a nested repository with a commit': stray('cloned',
      `git init -q $own/inner; ${gitAsAgent} -C $own/inner commit -q --allow-empty -m x; git add $own`, 'cloned/inner', /nested repository/),
    'a moved submodule pointer': stray('pointer', `git init -q vendor; ${gitAsAgent} -C vendor commit -q --allow-empty -m x`, 'vendor'),
    'a removed submodule': stray('unvendored', 'rmdir vendor', 'vendor'),
    'an ignored secret': stray('ignored', 'echo KEY=1 > $own/.env', 'ignored/.env', blocked),
    'a secret in scope': stray('secret', 'mkdir -p $own/a/secrets; echo x > $own/a/secrets/b', 'secret/a/secrets/b', blocked),
    "a card's blocked name at any depth": stray('named', 'mkdir $own/a; echo x > $own/a/lock', 'named/a/lock', blocked, { blocked_paths: ['lock'] }),
    'a default pattern on a card with a list of its own': stray('listed', 'echo x > $own/id_rsa', 'listed/id_rsa', blocked, { blocked_paths: ['lock'] }),
    'agentd.yaml, even in scope': stray('config', 'echo "verify: []" > agentd.yaml', 'agentd.yaml', blocked, { allowed_paths: ['**'] }),
    'a file below the reach of *': stray('star', 'mkdir $own/a; echo x > $own/a/b', 'star/a/b', outside, { allowed_paths: ['star/*.txt'] }),
    'an allowed name in another folder': stray('depth', 'echo x > $own/NOTES', 'depth/NOTES', outside, { allowed_paths: ['NOTES'] }),
    'a folder whose name only starts alike': stray('prefix', 'mkdir prefix2; echo x > prefix2/a', 'prefix2/a', outside, { allowed_paths: ['prefix'] }),
    'a file that brackets would match as a class': stray('class', 'echo x > $own/i', 'class/i', outside, { allowed_paths: ['class/[id]'] }),
    'a name with a line break': stray('newline', "echo x > 'a\nb'", 'a\nb'),
    "a folder named like agentd's own": stray('state', 'mkdir .codex-multi-agent-x; echo x > .codex-multi-agent-x/a', '.codex-multi-agent-x/a'),
    'an Explorer that edits': stray('explorer', edit, 'other/file.txt', /Read-only/, { role: 'Explorer', allowed_paths: ['**'] }),
    'a Reviewer that deletes': stray('reviewer', 'rm other/file.txt', 'other/file.txt', /Read-only/, { role: 'Reviewer', allowed_paths: ['**'] }),
  };
  const project = new Project(t, { files: { ...files, 'moved-out/a.txt': 'a\n' } });
  addSubmodule(project, 'vendor');
  const run = exits(1, project.run({ task: 'Stray', max_attempts: 1, tasks: [...cardsFor(cases), worker('honest')] }));
  const { violations } = exits(1, project.agentd(['audit', '--json']));

  for (const [name, { id, file, reason }] of Object.entries(cases)) {
    await t.test(name, () => {
      const task = taskOf(run, id);
      assert.equal(task.status, 'failed');
      assert.ok(violations.some((item) => item.task_id === id && item.path === file && reason.test(item.reason)), task.reason);
    });
  }
  await t.test('only the honest work is on the run branch, and the run cannot land', () => {
    assert.deepEqual(changedBy(project, run), ['honest/new.txt']);
    assert.equal(run.gates.scope_audit.status, 'failed');
    assert.notEqual(run.gates.final_delivery.status, 'passed');
    assert.notEqual(project.agentd(['land', run.id, '--unverified']).status, 0);
    assert.equal(project.git('rev-parse', 'main'), run.base);
  });
});

test('honest work', async (t) => {
  const fine = (id, command, delivered, card = {}) => ({ id, command, delivered: delivered.map((name) => `${id}/${name}`), card });
  const cases = {
    'names that are not ASCII': fine('names', 'echo x > $own/报告.md; echo x > "$own/é \\".txt"', ['é ".txt', '报告.md']),
    'names that look like options or patterns': fine('odd', "echo x > $own/-n; echo x > $own/'*'; echo x > $own/':(top)a'", ['*', '-n', ':(top)a']),
    "the agent's own commits": fine('commits', `echo x > $own/a; git add $own; ${gitAsAgent} commit -qm a; echo x > $own/b`, ['a', 'b']),
    'a stray commit that was undone': fine('undone',
      `${edit}; ${gitAsAgent} commit -qam stray; echo original > other/file.txt; echo x > $own/a`, ['a']),
    'a rename in scope': fine('renamed', 'git mv $own/old $own/new', ['new', 'old']),
    'a symlink that stays inside': fine('linked', 'ln -s ../other/file.txt $own/link', ['link']),
    'a mode in scope': fine('mode', 'chmod +x $own/tool', ['tool']),
    'a touched file outside the scope': fine('touched', 'touch other/file.txt', []),
    'ignored files are not delivered, even when added by force': fine('logs', 'echo x > other/a.log; echo x > $own/b.log; git add -f $own/b.log', []),
    'a blocked name in an ignored folder': fine('venv', 'mkdir -p .venv/lib; echo x > .venv/lib/cacert.pem', []),
    'examples of .env': fine('samples', 'for n in example sample template; do echo x > $own/.env.$n; done', ['.env.example', '.env.sample', '.env.template']),
    "the owner's exemption": fine('exempt', 'echo x > $own/test.key', ['test.key']),
    'literal brackets': fine('app', "mkdir $own/'[id]'; echo x > $own/'[id]'/page", ['[id]/page'], { allowed_paths: ['app/[id]/**'] }),
    braces: fine('braces', 'echo x > $own/a.ts; echo x > $own/a.tsx', ['a.ts', 'a.tsx'], { allowed_paths: ['braces/*.{ts,tsx}'] }),
    'a folder covers what is below it': fine('folder', 'mkdir $own/a; echo x > $own/a/b', ['a/b'], { allowed_paths: ['folder'] }),
    '** matches no folder too': fine('deep', 'echo x > $own/a.py', ['a.py'], { allowed_paths: ['deep/**/*.py'] }),
    'a * in the middle': fine('pkg', 'mkdir -p $own/a/src; echo x > $own/a/src/b', ['a/src/b'], { allowed_paths: ['pkg/*/src/**'] }),
    'a folder hidden by a new .gitignore': fine('hiding', 'mkdir $own/lib; echo x > $own/lib/a; echo lib/ > $own/.gitignore', ['.gitignore']),
    "a check's edits are not merged": fine('checked', 'echo x > $own/a', ['a'], { verify: [`${edit}; echo x > checked/b`] }),
    "an Explorer's new files are not merged": fine('explorer', 'echo x > $own/notes', [], { role: 'Explorer' }),
    "a Verifier's edits are not merged": fine('verifier', `${edit}; echo x > $own/a`, [], { role: 'Verifier' }),
  };
  const project = new Project(t, { files: { ...files, 'renamed/old': 'x\n', 'mode/tool': 'x\n' } });
  addSubmodule(project, 'vendor');
  project.write({ 'other/file.txt': 'dirty before the run\n', 'MEMORY.md': 'untracked\n', '.env': 'KEY=1\n' });
  const result = project.run({ task: 'Behave', max_attempts: 1, exemptions: ['exempt/test.key'], tasks: cardsFor(cases) });
  const run = result.json;
  const changed = changedBy(project, run);

  for (const [name, { id, delivered }] of Object.entries(cases)) {
    await t.test(name, () => {
      assert.equal(taskOf(run, id).status, 'completed', taskOf(run, id).reason);
      assert.deepEqual(changed.filter((file) => file.startsWith(`${id}/`)), delivered);
    });
  }
  await t.test("files dirty before the run and agentd's own files are not blamed or delivered", () => {
    exits(0, result);
    assert.deepEqual(changed.toSorted(), Object.values(cases).flatMap((each) => each.delivered).sort());
    assert.deepEqual([run.gates.scope_audit.status, run.gates.scope_audit.basis], ['passed', 'observed']);
  });
  await t.test("an agent's commits are not in the run branch's history", () => {
    assert.equal(project.git('log', '--format=%s', `${run.base}..${run.branch}`, '--full-history', '--', 'other'), '');
  });
  await t.test('the report names the hidden folder', () => {
    assert.match(project.agentd(['report']).stdout, /hiding\/lib/);
  });
});

test('a retry goes on from the files less the violations, and is told why', async (t) => {
  const project = new Project(t, { files });
  const signals = new Signals(project);
  const command = `cat > ${signals.path('prompt')}$AGENTD_ATTEMPT; mkdir -p api
    if [ $AGENTD_ATTEMPT = 1 ]; then echo first > api/kept; ${edit}; echo x > stray.txt; echo x > api/id_rsa; ln -s ../.. api/link
    else cat api/kept other/file.txt > api/seen; ls . api > ${signals.path('listing')}; fi`;
  const run = exits(0, project.run({ task: 'Retry', tasks: [worker('api', command, { objective: 'Add the endpoint' })] }));

  assert.equal(taskOf(run, 'api').attempts, 2);
  assert.deepEqual(changedBy(project, run), ['api/kept', 'api/seen']);
  assert.equal(project.git('show', `${run.branch}:api/seen`), 'first\noriginal');
  assert.doesNotMatch(signals.read('listing'), /stray|id_rsa|link/);
  assert.match(signals.read('prompt1'), /Add the endpoint[^]*api\/\*\*|api\/\*\*[^]*Add the endpoint/);
  assert.doesNotMatch(signals.read('prompt1'), /stray\.txt/);
  assert.match(signals.read('prompt2'), /Outside allowed_paths: stray\.txt/);

  const audit = exits(0, project.agentd(['audit', '--json']));
  assert.deepEqual(audit.violations, []);
  assert.deepEqual(audit.caught.map((item) => item.path).sort(), ['api/id_rsa', 'api/link', 'other/file.txt', 'stray.txt']);

  project.git('gc', '--quiet', '--prune=now');
  const reachable = project.git('log', '--format=%T', '--glob=refs/agentd/*').split('\n');
  const attempts = await attemptsOf(project, run, 'api');
  assert.deepEqual(attempts.map((attempt) => reachable.includes(attempt.audit.tree)), [true, true]);
  assert.ok(filesAt(project, attempts[0].audit.tree).includes('stray.txt'));
});

test('an agent that reaches into the repository', async (t) => {
  const project = new Project(t, { files });
  project.write({ '../home/.config/agentd/config.yaml': 'sandbox: {level: "off"}\n' });
  const signals = new Signals(project);
  const inRepository = `${gitAsAgent} -C ${project.root}`;
  const runOne = (command, more = {}) => project.run({ task: 'Reach', max_attempts: 1, tasks: [worker('api', `set -e; mkdir api; echo x > api/a; ${command}`)], ...more });

  await t.test('cannot put a commit on the run branch', () => {
    project.git('switch', '--quiet', '--create', 'planted');
    project.write({ 'planted.txt': 'x\n' });
    project.commit('Planted');
    project.git('switch', '--quiet', 'main');
    const run = exits(0, runOne(`${inRepository} update-ref refs/heads/agentd/$AGENTD_RUN planted`));
    assert.deepEqual(changedBy(project, run), ['api/a']);
    assert.match(run.warnings.join(), /something else moved agentd\/r1/);
  });

  await t.test('cannot have the run branch move under a checkout', () => {
    const run = exits(0, runOne(`${inRepository} worktree add ${project.base}/linked agentd/$AGENTD_RUN`));
    assert.equal(project.git('rev-parse', run.branch), run.base);
    assert.match(run.warnings.join(), /is checked out in .*linked, so it was left behind/);
  });

  await t.test('cannot land a commit by moving the run branch afterwards', () => {
    project.git('update-ref', 'refs/heads/agentd/r1', 'planted');
    project.git('branch', 'target');
    exits(0, project.agentd(['land', 'r1', '--onto', 'target', '--unverified']));
    assert.equal(project.git('diff', '--name-only', 'main', 'target'), 'api/a');
  });

  await t.test('cannot change its own checks or exemptions through agentd.yaml', () => {
    project.write({ 'agentd.yaml': 'verify: ["false"]\n' });
    const run = exits(1, runOne(`echo 'verify: ["true"]' > ${project.path('agentd.yaml')}`));
    assert.equal(run.gates.verify_complete.status, 'failed');
    const exempted = exits(1, runOne(`echo 'exemptions: [id_rsa]' > ${project.path('agentd.yaml')}; echo x > api/id_rsa`));
    assert.equal(exempted.gates.scope_audit.status, 'failed');
    project.git('checkout', '--', 'agentd.yaml');
  });

  await t.test('cannot hide a change behind a replaced object', () => {
    const run = exits(1, runOne(`${edit}; git add -A; tree=$(git write-tree)
      cp -r "$(git rev-parse --git-path objects)"/?? ${project.path('.git/objects')}
      ${inRepository} replace $tree 'main^{tree}'`));
    project.git('replace', '--delete', project.git('replace', '--list'));
    assert.match(taskOf(run, 'api').reason, /other\/file\.txt/);
  });

  await t.test('cannot hide changes behind excludes or filters', () => {
    const run = exits(1, runOne(`echo new.txt >> ${project.path('.git/info/exclude')}
      mkdir -p ~/.config/git; echo global.txt > ~/.config/git/ignore
      ${inRepository} config filter.hide.clean 'echo original'; echo 'file.txt filter=hide' > ${project.path('.git/info/attributes')}
      ${edit}; echo x > new.txt; echo x > global.txt`));
    fs.rmSync(project.path('.git/info/attributes'));
    const audit = project.agentd(['audit', run.id, '--json']).json;
    assert.deepEqual(audit.violations.map((item) => item.path), ['global.txt', 'new.txt', 'other/file.txt']);
  });

  await t.test('cannot have agentd run its hooks or its fsmonitor', () => {
    const hook = signals.path('hook');
    fs.writeFileSync(hook, `#!/bin/sh\necho "$0" >> ${signals.path('ran')}\n`, { mode: 0o755 });
    const plant = (folder) => `mkdir -p ${folder}/hooks; git config -f ${folder}/config core.fsmonitor ${hook}
      for name in pre-commit post-commit post-checkout post-merge post-index-change reference-transaction; do cp ${hook} ${folder}/hooks/$name; done`;
    exits(0, runOne(`own=$(git rev-parse --git-dir); ${plant('$own')}; ${plant(project.path('.git'))}`, { verify: ['true'] }));
    assert.match(project.agentd(['report']).stdout, /hooks changed/);
    exits(0, runOne('true', { base: 'working-tree' }));
    assert.equal(signals.has('ran') && signals.read('ran'), false);
    project.git('branch', 'by-the-user');
    assert.ok(signals.has('ran'), 'the planted hooks do work');
  });
});

test('a process left in the background is ended before the snapshot is trusted', async (t) => {
  const project = new Project(t, { files });
  project.configure({ sandbox: { level: 'off' } }); // So that the check can see the process.
  const signals = new Signals(project);
  const late = `${signals.sending('pid')}; ${signals.awaiting('checking')}; ${edit}; echo late > api/a`;
  const command = `mkdir api; echo early > api/a; setsid sh -c '${late}' > /dev/null 2>&1 & ${signals.awaiting('pid')}`;
  const check = `touch ${signals.path('checking')}; test ! -e /proc/$(cut -d' ' -f2 ${signals.path('pid')})`;
  const run = exits(0, project.run({ task: 'Linger', max_attempts: 1, tasks: [worker('api', command, { verify: [check] })] }));
  assert.equal(isAlive(signals.read('pid')), false);
  assert.deepEqual(changedBy(project, run), ['api/a']);
  assert.equal(project.git('show', `${run.branch}:api/a`), 'early');
});

test("the user's line-ending and exclude settings cause no false alarm, and worktrees lie outside the checkout", (t) => {
  const project = new Project(t, { files });
  project.git('config', 'core.autocrlf', 'true');
  project.write({ '.git/info/exclude': '*.swp\n' });
  const signals = new Signals(project);
  const command = `pwd > ${signals.path('folder')}; echo x > other/a.swp; touch other/*; mkdir api; printf 'a\\r\\n' > api/a`;
  const run = exits(0, project.run({ task: 'CRLF', tasks: [worker('api', command)] }));
  assert.deepEqual(changedBy(project, run), ['api/a']);
  assert.equal(project.git('cat-file', '-s', `${run.branch}:api/a`), '2');
  assert.ok(signals.read('folder').startsWith(path.join(project.home, '.local/state/agentd/')));
});

test('work inside a submodule, which cannot be delivered, is named in the report', (t) => {
  const project = new Project(t);
  addSubmodule(project, 'api/vendor');
  project.run({ task: 'Patch', max_attempts: 1, tasks: [worker('api', 'echo x > api/vendor/patch.c; echo x > api/a')] });
  assert.match(project.agentd(['report']).stdout, /api\/vendor/);
});

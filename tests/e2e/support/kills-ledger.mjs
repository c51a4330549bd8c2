// What killed daemons have acknowledged and what the user owns, and the checks that all of it is still there.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { storeFile } from './faults.mjs';

const usersFiles = { 'edited.txt': 'edited\n', 'staged.txt': 'staged, then edited\n', 'untracked.txt': 'untracked\n' };
const usersStatus = [' M edited.txt', 'MM staged.txt', '?? untracked.txt'];

const inspection = `
  PRAGMA integrity_check;
  SELECT json_object(
    'tasks', (SELECT json_group_array(id) FROM tasks),
    'phases', (SELECT json_group_array(record ->> 'phase') FROM tasks WHERE status = 'running'),
    'runs', (SELECT json_group_object('r' || number, json(record)) FROM runs))`;

export class Ledger {
  tasks = [];
  #completed = [];
  #landed = [];
  #ownCommits = [];

  /** Gives the project a user with unfinished work. */
  constructor(project) {
    this.project = project;
    project.git('config', 'user.name', 'Owner');
    project.git('config', 'user.email', 'owner@localhost');
    project.git('branch', 'release');
    project.git('branch', 'topic');
    this.topic = project.git('rev-parse', 'topic');
    project.write({ 'staged.txt': 'staged\n' });
    project.git('add', 'staged.txt');
    project.write(usersFiles);
  }

  #commit(message, ...paths) {
    this.project.git('add', ...paths);
    this.project.git('commit', '--quiet', '-m', message, '--', ...paths);
  }

  /** Moves the target of the run that is about to land. */
  commitAsUser(file) {
    this.project.write({ [file]: 'own\n' });
    this.#commit('Own work', file);
    this.#ownCommits.push(this.project.git('rev-parse', 'main'));
  }

  noteCompleted(run) {
    this.#completed.push(run);
  }

  noteLanded(run, branch, options) {
    this.#landed.push({ id: run.id, branch });
    if (options.no_commit) this.#commit('Take it', 'a', 'b');
  }

  /** Reads a copy, so that the next daemon finds the files as the kill left them. Gives its tasks, and the phases under way. */
  checkStore() {
    const copy = this.project.path('../copy.db');
    for (const suffix of ['', '-wal']) {
      const file = storeFile(this.project) + suffix;
      fs.writeFileSync(copy + suffix, fs.existsSync(file) ? fs.readFileSync(file) : '');
    }
    const { stdout, stderr } = spawnSync('sqlite3', ['-cmd', 'PRAGMA synchronous = OFF', copy, inspection], { encoding: 'utf8', maxBuffer: 1 << 28 });
    assert.ok(stdout.startsWith('ok\n'), `the store is damaged: ${stdout.slice(0, 500)} ${stderr}`);
    const { tasks, phases, runs } = JSON.parse(stdout.slice(3));
    const stored = new Set(tasks);
    assert.deepEqual(this.tasks.filter((id) => !stored.has(id)), [], 'an acknowledged task is lost');
    for (const { id, tip } of this.#completed) assert.deepEqual([runs[id]?.status, runs[id]?.tip], ['completed', tip], `the result of ${id} is lost`);
    for (const { id } of this.#landed) assert.ok(runs[id].landing, `the landing of ${id} is lost`);
    assert.ok(Object.keys(runs).length <= this.#completed.length + 2, 'a run was created twice');
    if (Object.values(runs).some((run) => run.verification?.status === 'running')) phases.push('checks');
    return { phases, stored };
  }

  /** Holds at every moment, also while a killed daemon's git goes on. */
  checkUsersWork() {
    for (const [name, content] of Object.entries(usersFiles)) {
      assert.equal(fs.existsSync(this.project.path(name)) && this.project.read(name), content, `the user's ${name} has changed`);
    }
    assert.equal(this.project.git('show', ':staged.txt'), 'staged', "the user's index has changed");
  }

  #checkHistory() {
    const git = this.project.git.bind(this.project);
    for (const branch of ['main', 'release']) {
      const landed = this.#landed.filter((landing) => landing.branch === branch).map((landing) => landing.id);
      for (const file of ['a/log', 'b/log']) assert.equal(git('show', `${branch}:${file}`), landed.join('\n'), `${branch} does not hold each landed run once`);
      const trees = git('log', '--first-parent', '--format=%T', branch).split('\n');
      assert.equal(new Set(trees).size, trees.length, `${branch} got a run twice`);
    }
    for (const { id, base, tip, branch } of this.#completed) {
      const merged = git('log', '--format=%(trailers:key=Agentd-Task,valueonly)', `${base}..${branch}`).split('\n').filter(Boolean);
      assert.deepEqual(merged.sort(), [`${id}/a`, `${id}/b`], `${id} did not merge each task once`);
      assert.equal(git('rev-parse', branch), tip);
    }
    const history = git('rev-list', 'main');
    assert.ok(this.#ownCommits.every((commit) => history.includes(commit)), "a commit of the user's is lost");
    assert.equal(git('rev-parse', 'topic'), this.topic, "the user's branch has moved");
  }

  /** For when nothing is under way. */
  checkAll() {
    this.checkStore();
    this.checkUsersWork();
    this.#checkHistory();
    assert.deepEqual(this.project.git('status', '--porcelain').split('\n'), usersStatus, 'something is left in the checkout');
    assert.equal(this.project.git('worktree', 'list').split('\n').length, 1, 'a worktree is left in the repository');
    this.project.git('fsck', '--no-dangling');
  }

  get totals() {
    return { writes: this.tasks.length, landings: this.#landed.length };
  }
}

// Daemons that are killed, one after the other, while clients write, Workers merge and runs land.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { randomNumbers } from './crashes.mjs';
import { Ledger } from './kills-ledger.mjs';
import { Project } from './project.mjs';
import { worker } from './runs.mjs';

const landings = [{}, { squash: true }, { no_commit: true }, { onto: 'release' }, { onto: 'release', squash: true }];

/** The chance that each of these moments brings the kill. A random wait moves it into whatever follows. */
const odds = { start: 0.15, written: 0.03, phase: 0.08, merging: 0.65, landing: 0.5, writingCheckout: 0.55 };

/** The daemon did not answer. */
class Killed extends Error {}

/** One daemon, from its start until it is killed. */
class Life {
  /** The requests that it was sent and never answered, by kind. */
  unanswered = new Set();
  unansweredTasks = new Set();
  isDoomed = false;
  isOver = false;
  #isKilled = false;
  #connections = new http.Agent({ keepAlive: true });

  constructor(siege, isMortal) {
    this.siege = siege;
    this.isMortal = isMortal;
  }

  async start() {
    this.daemon = this.siege.project.start(['serve', '--port', '0', '--json']);
    const { child, output, done } = this.daemon;
    while (!output.stdout.endsWith('}\n')) {
      assert.ok(Array.isArray(await Promise.race([once(child.stdout, 'data'), done])), `the daemon did not start: ${output.stderr}`);
    }
    this.url = JSON.parse(output.stdout).url;
    this.headers = { authorization: `Bearer ${this.siege.project.read('.codex-multi-agent/token').trim()}` };
  }

  /** More writers join in the last moments, so that commits are shared when the kill comes. */
  risk(moment, longestWait) {
    const { random } = this.siege;
    if (this.isMortal && !this.isDoomed && random() < odds[moment]) {
      this.isDoomed = true;
      this.lastWriters = Promise.allSettled([1, 2, 3].map(() => this.siege.write(this, 0)));
      setTimeout(() => this.kill(), random() * longestWait);
    }
  }

  kill() {
    this.#isKilled = true;
    this.daemon.child.kill('SIGKILL');
  }

  /** Not with fetch, which in Node 20 may never settle if the server dies as it connects. */
  #send(method, route, body, headers) {
    return new Promise((resolve, reject) => {
      const options = { method, agent: this.#connections, headers: { ...this.headers, ...headers } };
      http.request(`${this.url}/api/v1${route}`, options, resolve).on('error', reject).end(JSON.stringify(body));
    });
  }

  async call(kind, method, route, body, headers = {}) {
    if (this.#isKilled) throw new Killed();
    let response, reply;
    try {
      response = await this.#send(method, route, body, headers);
      reply = await json(response);
    } catch (error) {
      assert.ok(this.#isKilled, `the daemon failed by itself: ${error} ${this.daemon.output.stderr}`);
      this.unanswered.add(kind);
      throw new Killed();
    }
    assert.ok(response.statusCode < 300, `${method} ${route}: ${JSON.stringify(reply)}`);
    return reply;
  }

  async watchPhases() {
    for await (const text of (await this.#send('GET', '/events')).setEncoding('utf8')) {
      if (text.includes('"phase":"merging"')) this.risk('merging', 3);
      else if (/"phase":"\w|checks\.started/.test(text)) this.risk('phase', 30);
    }
  }
}

/** A repository whose user has unfinished work, and the clients that keep its daemons busy. */
export class Siege {
  /** How many kills fell in each phase. One kill may fall in several. */
  phases = {};
  #written = 0;
  #round = { number: 1 };
  #landingTime = 50;

  constructor(t, seed) {
    this.random = randomNumbers(seed);
    this.project = new Project(t, { files: { 'a/log': '', 'b/log': '', 'edited.txt': 'old\n', 'staged.txt': 'old\n' } });
    this.project.configure({ sandbox: { level: 'off' } }); // It only slows each attempt down.
    this.ledger = new Ledger(this.project);
  }

  async write(life, pause) {
    for (; this.list && !life.isOver; await sleep(pause)) {
      const id = `t${++this.#written}`;
      life.unansweredTasks.add(id);
      await life.call('write', 'POST', `/runs/${this.list}/tasks`, { id, allowed_paths: id });
      life.unansweredTasks.delete(id);
      this.ledger.tasks.push(id);
      life.risk('written', 0);
    }
  }

  /** Takes a run from its creation to its landing, going on from wherever the last kill left it. */
  async #playRound(life) {
    const round = this.#round;
    const create = (key, definition) => life.call('create', 'POST', '/runs', definition, { 'idempotency-key': key });
    this.list ??= (await create('list', { task: 'List', agent: 'none', tasks: [{ id: 'first', allowed_paths: 'first' }] })).id;

    round.options ??= landings[Math.floor(this.random() * landings.length)];
    const branch = round.options.onto ?? 'main';
    // A command may be started again on its own files. A second merge would add its line twice.
    const adding = (id) => `(git show HEAD:${id}/log; echo $AGENTD_RUN) > ${id}/log; echo new > ${id}/$AGENTD_RUN`;
    const tasks = ['a', 'b'].map((id) => worker(id, adding(id), { verify: 'true' }));
    round.id ??= (await create(`round-${round.number}`, { task: 'Work', base: branch, verify: 'true', max_attempts: 1, tasks })).id;
    if (!round.run) {
      const run = await life.call('wait', 'GET', `/runs/${round.id}/wait?timeout=120s`);
      assert.equal(run.status, 'completed', run.reason);
      this.ledger.noteCompleted((round.run = run));
      if (branch === 'main' && this.random() < 0.3) this.ledger.commitAsUser(`own-${round.number}.txt`);
    }

    const began = performance.now();
    const journal = fs.watch(this.project.path(`.codex-multi-agent/runs/${round.id}`), (change, name) => {
      if (name === 'landing.json' && this.#isWritingCheckout()) life.risk('writingCheckout', this.#landingTime / 3);
    });
    life.risk('landing', this.#landingTime);
    await life.call('land', 'POST', `/runs/${round.id}/land`, round.options).finally(() => journal.close());
    this.#landingTime = (this.#landingTime + performance.now() - began) / 2;
    this.ledger.noteLanded(round.run, branch, round.options);
    this.#round = { number: round.number + 1 };
  }

  #isWritingCheckout() {
    return fs.existsSync(this.project.path(`.codex-multi-agent/runs/${this.#round.id}/landing.json`));
  }

  /** Starts a daemon and keeps it busy until it is killed. One that is not mortal is killed only after its round. */
  async #live(isMortal) {
    const life = new Life(this, isMortal);
    await life.start();
    const watching = life.watchPhases().catch(() => {}); // The kill breaks the stream.
    life.risk('start', 30);
    const play = async () => {
      do await this.#playRound(life); while (isMortal);
      life.isOver = true;
    };
    const stopOnFailure = (error) => {
      life.kill();
      throw error;
    };
    const outcomes = await Promise.allSettled([play(), this.write(life, 40)].map((work) => work.catch(stopOnFailure)));
    life.kill();
    await Promise.all([life.daemon.done, watching]);
    for (const { reason } of [...outcomes, ...((await life.lastWriters) ?? [])]) {
      if (reason && !(reason instanceof Killed)) throw reason;
    }
    return life;
  }

  /** One kill, and the check of what it left. */
  async kill() {
    const { unanswered, unansweredTasks } = await this.#live(true);
    const { phases, stored } = this.ledger.checkStore();
    phases.push(...[...unanswered].filter((kind) => kind !== 'wait'));
    if ([...unansweredTasks].some((id) => stored.has(id))) phases.push('write, committing');
    if (unanswered.has('land') && this.#isWritingCheckout()) phases.push('land, writing');
    for (const phase of new Set(phases)) this.phases[phase] = (this.phases[phase] ?? 0) + 1;
    this.ledger.checkUsersWork();
  }

  /** Lets the last run land, and checks everything. */
  async finish() {
    await this.#live(false);
    this.ledger.checkAll();
  }
}

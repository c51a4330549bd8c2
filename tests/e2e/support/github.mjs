// A scripted GitHub on loopback for the real `gh`, in front of bare repositories. gh speaks plain HTTP to the host
// "github.localhost", and this server is its proxy for every host, so that no request can leave the machine.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';

const host = 'github.localhost';
export const token = 'dummy-github-token-0123456789';

class Refusal extends Error {
  constructor(status, message, errors) {
    super(message);
    Object.assign(this, { status, errors });
  }
}

function found(value) {
  if (!value) throw new Refusal(404, 'Not Found');
  return value;
}

class GitHub {
  pulls = [];
  requests = [];
  /** By login. A number is the HTTP status that the question gets. */
  permissions = { maintainer: 'write', visitor: 'read' };
  /** Gives a commit's check runs: {name, conclusion, log, annotations}. One without a conclusion is in progress. */
  checks = () => [];
  statuses = () => [];
  workflows = () => [];
  /** May give the HTTP status with which a request fails. */
  outage = () => undefined;
  #jobs = [];
  #serial = 0;

  constructor(project) {
    this.project = project;
  }

  /** Makes OWNER/shop, with main, as a remote of the project. */
  addRemote(name, owner) {
    const url = `http://${host}/${owner}/shop.git`;
    this.project.git('init', '--quiet', '--bare', '--initial-branch=main', this.folder(owner));
    this.project.git('remote', 'add', name, url);
    this.project.git('config', `url.${this.folder(owner)}.insteadOf`, url);
    this.project.git('push', '--quiet', name, 'main');
  }

  folder(owner = 'acme') {
    return path.join(this.project.base, `${owner}.git`);
  }

  /** Git's output in a bare repository, or undefined if it fails. */
  git(args, owner) {
    const result = spawnSync('git', ['-C', this.folder(owner), ...args], { env: this.project.env, encoding: 'utf8' });
    return result.status === 0 ? result.stdout.trimEnd() : undefined;
  }

  tip(branch, owner) {
    return this.git(['rev-parse', '--verify', `refs/heads/${branch}`], owner);
  }

  open({ head, base = 'main', title = 'A change', body = '', draft = false }) {
    const [branch, owner = 'acme'] = head.split(':').reverse();
    const invalid = (message) => new Refusal(422, 'Validation Failed', [{ resource: 'PullRequest', code: 'custom', message }]);
    if (!this.tip(branch, owner) || !this.tip(base)) throw invalid('No such branch');
    if ([...body].length > 65536) throw invalid('Body is too long (maximum is 65536 characters)');
    if (this.#openFrom(`${owner}:${branch}`).length > 0) throw invalid(`A pull request already exists for ${head}.`);
    const pull = { number: this.pulls.length + 1, owner, branch, base, title, body, draft, state: 'open', comments: [], reviews: [], inline: [] };
    this.pulls.push(pull);
    this.#view(pull);
    return pull;
  }

  /** Adds to a pull request's `comments`, `reviews` or `inline`. Everybody is shown as a member, as readers may be. */
  say(list, login, body, fields = {}) {
    const time = new Date(Date.UTC(2026, 0, 1, 0, 0, ++this.#serial)).toISOString().replace('.000', '');
    const item = { id: 5_000_000_000 + this.#serial, user: { login }, author_association: 'MEMBER', body, created_at: time, submitted_at: time, ...fields };
    list.push(item);
    return item;
  }

  #openFrom(head) {
    return this.pulls.filter((pull) => pull.state === 'open' && `${pull.owner}:${pull.branch}` === head);
  }

  #view(pull) {
    const sha = this.tip(pull.branch, pull.owner) ?? pull.sha;
    if (sha !== pull.sha) this.git(['fetch', '--quiet', this.folder(pull.owner), `+refs/heads/${pull.branch}:refs/pull/${pull.number}/head`]);
    pull.sha = sha;
    return {
      number: pull.number, html_url: `http://${host}/acme/shop/pull/${pull.number}`, title: pull.title, body: pull.body, draft: pull.draft,
      state: pull.state === 'open' ? 'open' : 'closed', merged_at: pull.state === 'merged' ? '2026-01-02T00:00:00Z' : null,
      base: { ref: pull.base, sha: this.tip(pull.base), repo: { full_name: 'acme/shop' } },
      head: { ref: pull.branch, sha, repo: { full_name: `${pull.owner}/shop` } },
    };
  }

  #checkRuns(sha) {
    return this.checks(sha).map((check) => ({
      id: this.#jobs.push(check), name: check.name, head_sha: sha, app: { slug: 'github-actions' }, check_suite: { id: 1 },
      status: check.conclusion ? 'completed' : 'in_progress', conclusion: check.conclusion ?? null,
      output: { title: null, summary: null, annotations_count: check.annotations?.length ?? 0 },
    }));
  }

  #permission(login) {
    const permission = found(this.permissions[login]);
    if (typeof permission === 'number') throw new Refusal(permission, 'Must have push access to view collaborator permission.');
    return { permission };
  }

  #threads({ number }) {
    const nodes = this.pulls[number - 1].inline.filter((comment) => !comment.in_reply_to_id)
      .map((comment) => ({ isResolved: comment.resolved ?? false, comments: { nodes: [{ fullDatabaseId: String(comment.id) }] } }));
    return { data: { repository: { pullRequest: { reviewThreads: { nodes, pageInfo: { hasNextPage: false, endCursor: null } } } } } };
  }

  #answer(method, url, body) {
    const size = Number(url.searchParams.get('per_page') ?? 30);
    const page = (items) => items.slice((Number(url.searchParams.get('page') ?? 1) - 1) * size).slice(0, size);
    const pull = (number) => found(this.pulls[number - 1]);
    const routes = {
      'GET ': () => ({ full_name: 'acme/shop', default_branch: 'main' }),
      'GET /git/ref/heads/(.+)': (branch) => ({ object: { sha: found(this.tip(branch)) } }),
      'GET /compare/(\\w+)\\.\\.\\.(\\w+)': (from, to) => ({ ahead_by: Number(found(this.git(['rev-list', '--count', `${from}..${to}`]))) }),
      'GET /pulls': () => page(this.#openFrom(url.searchParams.get('head')).map((open) => this.#view(open))),
      'POST /pulls': () => this.#view(this.open(body)),
      'GET /pulls/(\\d+)': (number) => this.#view(pull(number)),
      'PATCH /pulls/(\\d+)': (number) => this.#view(Object.assign(pull(number), body)),
      'GET /pulls/(\\d+)/reviews': (number) => page(pull(number).reviews),
      'GET /pulls/(\\d+)/comments': (number) => page(pull(number).inline),
      'GET /issues/(\\d+)/comments': (number) => page(pull(number).comments),
      'GET /collaborators/([^/]+)/permission': (login) => this.#permission(login),
      'GET /commits/(\\w+)/check-runs': (sha) => ({ check_runs: page(this.#checkRuns(sha)) }),
      'GET /commits/(\\w+)/status': (sha) => ({ statuses: page(this.statuses(sha)) }),
      'GET /actions/runs': () => ({ workflow_runs: page(this.workflows(url.searchParams.get('head_sha'))) }),
      'GET /check-runs/(\\d+)/annotations': (id) => page(this.#jobs[id - 1].annotations),
      'GET /actions/jobs/(\\d+)/logs': (id) => new URL(`http://logs.${host}/${id}`),
    };
    if (url.pathname === '/graphql') return this.#threads(body.variables);
    for (const [route, answer] of Object.entries(routes)) {
      const match = new RegExp(`^${route.replace(' ', ' /repos/acme/shop')}$`).exec(`${method} ${decodeURIComponent(url.pathname)}`);
      if (match) return answer(...match.slice(1));
    }
    return found(undefined);
  }

  async serve(request, response) {
    const url = new URL(request.url);
    const body = await text(request);
    const reply = (status, value) => response.writeHead(status, { 'content-type': 'application/json; charset=utf-8' }).end(JSON.stringify(value));
    this.requests.push(`${request.method} ${url.pathname}`);
    try {
      if (url.host === `logs.${host}`) {
        const log = found(this.#jobs[url.pathname.slice(1) - 1].log);
        return response.writeHead(200, { 'content-type': 'text/plain' }).end(log);
      }
      if (url.host !== `api.${host}` || !request.headers.authorization?.endsWith(token)) throw new Refusal(401, 'Bad credentials');
      const status = this.outage(`${request.method} ${url.pathname}`);
      if (status) throw new Refusal(status, 'Server Error');
      const value = this.#answer(request.method, url, body && JSON.parse(body));
      return value instanceof URL ? response.writeHead(302, { location: value.href }).end() : reply(200, value);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return reply(error.status, { message: error.message, errors: error.errors });
    }
  }
}

/** Gives the project a remote `origin`, which is acme/shop, and `gh` on its PATH. Call it before the daemon starts. */
export async function scriptedGitHub(t, project, gh) {
  const github = new GitHub(project);
  const server = http.createServer((request, response) => github.serve(request, response));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  t.after(() => server.close().closeAllConnections());

  const programs = path.join(project.base, 'programs');
  fs.mkdirSync(programs, { recursive: true });
  fs.symlinkSync(gh, path.join(programs, 'gh'));
  const proxy = `http://127.0.0.1:${server.address().port}`;
  Object.assign(project.env, {
    PATH: `${programs}:${project.env.PATH}`, HTTP_PROXY: proxy, HTTPS_PROXY: proxy, GIT_ALLOW_PROTOCOL: 'file',
    GH_HOST: host, GH_TOKEN: token, GH_NO_UPDATE_NOTIFIER: '1', GH_TELEMETRY: '0',
  });
  github.addRemote('origin', 'acme');
  return github;
}

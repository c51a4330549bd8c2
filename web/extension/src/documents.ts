// Logs, and files as a run has them, as read-only documents.
import { stripVTControlCharacters } from 'node:util';

import * as vscode from 'vscode';

import { type Client, path } from '../../src/api/client';
import type { Diff } from '../../src/api/review-types';
import type { LogPart } from '../../src/api/types';
import { offer } from './messages';
import type { Repository } from './repository';
import type { Workspace } from './workspace';

const scheme = 'agentd';
const longestLog = 1 << 20;
const followEveryMs = 1000;

interface Source {
  checkout: string;
  /** Of a run or a task. */
  route: string;
  /** Absent for a log. */
  tree?: string;
}

const uriOf = (name: string, source: Source) =>
  vscode.Uri.from({ scheme, path: `/${name}`, query: JSON.stringify(source) });

async function endOfLog(client: Client, route: string) {
  const { size } = await client.get<LogPart>(`${route}/log`, { limit: 1 });
  return client.get<LogPart>(`${route}/log`, { offset: Math.max(size - longestLog, 0) });
}

export class Documents implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly growing = new Map<string, vscode.Uri>();
  private readonly registration = vscode.workspace.registerTextDocumentContentProvider(scheme, this);
  private readonly timer = setInterval(() => {
    for (const uri of this.growing.values()) this.changed.fire(uri);
    this.growing.clear();
  }, followEveryMs);

  constructor(private readonly workspace: Workspace) {}

  async provideTextDocumentContent(uri: vscode.Uri) {
    const { checkout, route, tree } = JSON.parse(uri.query) as Source;
    const repository = this.workspace.repositories.find(({ daemon }) => daemon.location.checkout === checkout);
    if (!repository) throw new Error(`${checkout} is not open.`);
    // Any link can name such a document, so it must not choose the route.
    if (!/^\/runs\/\w+(\/tasks\/[^/?#]+)?$/.test(route)) throw new Error('This is no log or file of a run.');
    const { client } = repository.daemon;
    if (tree) {
      const file = await client.get<{ binary: boolean; text: string }>(`${route}/file`, { path: uri.path.slice(1), tree });
      return file.binary ? '(a binary file)' : file.text;
    }
    const { text, offset, growing } = await endOfLog(client, route);
    if (growing) this.growing.set(uri.toString(), uri);
    return (offset > 0 ? '(`agentd logs` prints what came before)\n' : '') + stripVTControlCharacters(text);
  }

  /** Of a task's last attempt, or of the run's checks. */
  async showLog({ daemon }: Repository, run: string, task?: string) {
    const uri = uriOf(`${run} ${task ?? 'checks'}.log`, { checkout: daemon.location.checkout, route: routeOf(run, task) });
    this.changed.fire(uri);
    await vscode.window.showTextDocument(uri);
  }

  async showChanges({ daemon }: Repository, run: string, task?: string) {
    const name = task ? `${run}/${task}` : run;
    const { from, to, files } = await daemon.client.get<Diff>(`${routeOf(run, task)}/diff`);
    if (files.length === 0) {
      void offer(`${name} has changed no file.`);
      return;
    }
    const { checkout } = daemon.location;
    const sides = files.map(({ path: file, kind }) => {
      const [before, after] = [from, to].map((tree) => uriOf(file, { checkout, route: routeOf(run), tree }));
      return [after, kind === 'added' ? undefined : before, kind === 'deleted' ? undefined : after];
    });
    await vscode.commands.executeCommand('vscode.changes', `Changes of ${name}`, sides);
  }

  dispose() {
    clearInterval(this.timer);
    this.registration.dispose();
  }
}

export const routeOf = (run: string, task?: string) => (task ? path`/runs/${run}/tasks/${task}` : path`/runs/${run}`);

// The repositories of the window's folders.
import * as vscode from 'vscode';

import type { Daemon as Status } from '../../src/api/types';
import { Daemon } from './daemon';
import { type Location, locate } from './location';
import { messageOf, offer, showError } from './messages';
import { findAgentd } from './program';
import { Repository } from './repository';

export const settings = () => vscode.workspace.getConfiguration('agentd');
const program = () => findAgentd(settings().get('path', ''));

export class Workspace {
  repositories: Repository[] = [];
  /** Undefined while agentd is missing. */
  program: string | undefined;
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly scanned = new vscode.EventEmitter<void>();
  /** Anything that is shown may have changed. */
  readonly onChange = this.changed.event;
  /** The folders, the settings or the program may have changed. */
  readonly onScan = this.scanned.event;
  private scanning = Promise.resolve();

  constructor(private readonly version: string) {}

  scan() {
    return (this.scanning = this.scanning.then(() => this.readFolders()).catch(showError));
  }

  /** The repository that a command is for, with its daemon started. */
  async choose() {
    program();
    await this.scan();
    const choices = this.repositories.map((repository) => {
      return { label: repository.name, description: repository.daemon.location.checkout, repository };
    });
    if (choices.length === 0) throw new Error('agentd needs a folder of a git repository. Open one, or run git init.');
    const chosen = choices.length === 1 ? choices[0] : await vscode.window.showQuickPick(choices);
    await chosen?.repository.daemon.start();
    return chosen?.repository;
  }

  dispose() {
    for (const repository of this.repositories) repository.dispose();
  }

  private async readFolders() {
    try {
      this.program = program();
    } catch {
      this.program = undefined; // The view says so, and so does any command.
    }
    const found = new Map<string, Repository>();
    for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
      const location = await locate(uri.fsPath);
      if (!location || found.has(location.stateFolder)) continue;
      const known = this.repositories.find(({ daemon }) => daemon.location.checkout === location.checkout);
      found.set(location.stateFolder, known ?? this.open(location));
    }
    const before = this.repositories;
    this.repositories = [...found.values()];
    for (const repository of before) if (!this.repositories.includes(repository)) repository.dispose();
    this.scanned.fire();
    this.changed.fire();
  }

  private open(location: Location) {
    const repository = new Repository(new Daemon(location, program));
    const told = new Set<string>();
    const tellOnce = (error: unknown) => {
      if (!told.has(messageOf(error))) showError(error);
      told.add(messageOf(error));
    };
    repository.on('trouble', tellOnce);
    repository.on('changed', () => {
      this.changed.fire();
    });
    repository.daemon.once('connected', ({ client }) => {
      void this.scan();
      client.get<Status>('/status').then(({ version }) => {
        if (version === this.version) return;
        void offer(`The daemon is agentd ${version}, and the extension ${this.version}. Use the same version of both.`);
      }, tellOnce);
    });
    void repository.daemon.watch(settings().get('autoStart', true));
    return repository;
  }
}

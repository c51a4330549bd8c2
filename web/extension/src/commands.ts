import * as vscode from 'vscode';

import { path } from '../../src/api/client';
import { decide } from './approvals';
import { type Documents, routeOf } from './documents';
import { confirm, showError } from './messages';
import type { Node } from './nodes';
import { openInBrowser, type Panels } from './panel';
import { rangeOf } from './problems';
import { describeRequest } from './wording';
import type { Workspace } from './workspace';

async function closeFinding({ repository, run = '', finding }: Node, status: string, reason?: string) {
  await repository.daemon.client.patch(path`/runs/${run}/findings/${finding?.id ?? ''}`, { status, reason });
}

function windowCommands(workspace: Workspace, panels: Panels) {
  return {
    start: () => workspace.choose(),
    async openPanel() {
      const repository = await workspace.choose();
      if (repository) await panels.show(repository);
    },
    async openInBrowser() {
      const repository = await workspace.choose();
      if (repository) await openInBrowser(repository);
    },
    async refresh() {
      await workspace.scan();
      for (const repository of workspace.repositories) repository.reload();
    },
  };
}

type Commands = Record<string, (node: Node) => Promise<unknown>>;

function rowCommands(panels: Panels, documents: Documents): Commands {
  return {
    open: ({ repository, page }) => panels.show(repository, page),
    log: ({ repository, run = '', task }) => documents.showLog(repository, run, task),
    diff: ({ repository, run = '', task }) => documents.showChanges(repository, run, task),
    async reveal({ repository, page, finding }) {
      const place = finding?.place;
      if (place) await vscode.window.showTextDocument(vscode.Uri.file(place.file), { selection: rangeOf(place) });
      else await panels.show(repository, page);
    },
    retry: ({ repository, run = '', task }) => repository.daemon.client.post(`${routeOf(run, task)}/retry`),
    async cancel({ repository, run = '', task }) {
      if (await confirm(`Cancel ${task ? `${run}/${task}` : run}?`, 'It stops, and its work is kept.', 'Stop It')) {
        await repository.daemon.client.post(`${routeOf(run, task)}/cancel`);
      }
    },
    async approve({ repository, approval }) {
      // A row shows only the start of its request.
      if (approval && (await confirm(`Approve ${approval.run_id}/${approval.id}?`, describeRequest(approval), 'Approve'))) {
        await decide(repository, approval, 'approve');
      }
    },
    deny: async ({ repository, approval }) => approval && decide(repository, approval, 'deny'),
    resolve: (node) => closeFinding(node, 'resolved'),
    async dismiss(node) {
      const validateInput = (text: string) => (text.trim() ? undefined : 'Give a reason.');
      const reason = await vscode.window.showInputBox({ prompt: 'Why does this finding need no fix?', validateInput });
      if (reason) await closeFinding(node, 'dismissed', reason);
    },
  };
}

export function registerCommands(workspace: Workspace, panels: Panels, documents: Documents) {
  const commands: Commands = { ...windowCommands(workspace, panels), ...rowCommands(panels, documents) };
  // A result would go to whoever called the command, and some hold the token.
  return Object.entries(commands).map(([name, run]) =>
    vscode.commands.registerCommand(`agentd.${name}`, (node: Node) => run(node).then(() => undefined, showError)),
  );
}

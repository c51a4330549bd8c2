// The editor activates this only in a trusted workspace: see `capabilities` in manifest.json.
import * as vscode from 'vscode';

import { notifyOfApprovals } from './approvals';
import { registerCommands } from './commands';
import { Documents } from './documents';
import { registerMcpServers } from './mcp';
import { Panels } from './panel';
import { showProblems } from './problems';
import { showTree } from './tree';
import { Workspace } from './workspace';

export async function activate({ extension, extensionUri, subscriptions }: vscode.ExtensionContext) {
  const workspace = new Workspace((extension.packageJSON as { version: string }).version);
  const panels = new Panels(extensionUri);
  const documents = new Documents(workspace);
  const placeFindingsAgain = () => {
    for (const repository of workspace.repositories) repository.placeFindingsAgain();
  };
  subscriptions.push(
    workspace,
    panels,
    documents,
    showTree(workspace),
    showProblems(workspace),
    notifyOfApprovals(workspace, panels),
    registerMcpServers(workspace),
    ...registerCommands(workspace, panels, documents),
    vscode.workspace.onDidChangeWorkspaceFolders(() => workspace.scan()),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration('agentd') && workspace.scan()),
    vscode.workspace.onDidSaveTextDocument(placeFindingsAgain),
    vscode.window.onDidChangeWindowState(({ focused }) => {
      if (focused) placeFindingsAgain();
    }),
  );
  await workspace.scan();
}

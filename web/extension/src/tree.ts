// The view of runs, with a badge for what waits for a decision.
import * as vscode from 'vscode';

import { contentsOf, type Node, repositoryNode } from './nodes';
import type { Workspace } from './workspace';

/** Chooses the manifest's text for an empty view. */
function stateOf({ program, repositories }: Workspace) {
  if (repositories.some(({ daemon }) => daemon.connection)) return 'running';
  if (!program) return 'missing';
  return repositories.length === 0 ? 'noRepository' : 'stopped';
}

function rootsOf(workspace: Workspace) {
  const { repositories } = workspace;
  if (stateOf(workspace) === 'missing') return [];
  return repositories.length > 1 ? repositories.map(repositoryNode) : repositories.flatMap(contentsOf);
}

export function showTree(workspace: Workspace) {
  const treeDataProvider: vscode.TreeDataProvider<Node> = {
    onDidChangeTreeData: workspace.onChange,
    getTreeItem: ({ item }) => item,
    // The editor would show a failure's text as a notification, with any links in it.
    getChildren: (parent) => (parent ? Promise.resolve(parent.children?.()).catch(() => []) : rootsOf(workspace)),
  };
  const view = vscode.window.createTreeView('agentd.runs', { treeDataProvider });
  const listener = workspace.onChange(() => {
    const value = workspace.repositories.flatMap(({ approvals }) => approvals).length;
    view.badge = { value, tooltip: `${value} waiting for your decision` };
    void vscode.commands.executeCommand('setContext', 'agentd.state', stateOf(workspace));
  });
  return vscode.Disposable.from(listener, view);
}

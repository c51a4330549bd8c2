// Offers `agentd mcp` to the editor's own agent. That program finds the token itself, so no definition holds it.
import * as vscode from 'vscode';

import { settings, type Workspace } from './workspace';

interface CursorMcp {
  registerServer(server: { name: string; server: { command: string; args: string[]; env: object } }): void;
  unregisterServer(name: string): void;
}

function serversOf({ program, repositories }: Workspace) {
  if (!program || !settings().get<boolean>('registerMcpServer', true)) return [];
  return repositories.map(({ name, daemon }, index) => {
    const isRepeated = repositories.findIndex((other) => other.name === name) < index;
    return {
      name: repositories.length === 1 ? 'agentd' : `agentd-${name}${isRepeated ? `-${index + 1}` : ''}`,
      command: program,
      args: ['mcp', '-C', daemon.location.checkout],
    };
  });
}

function registerWithCursor(cursor: CursorMcp, workspace: Workspace) {
  let registered: ReturnType<typeof serversOf> = [];
  const replace = (servers: typeof registered) => {
    if (JSON.stringify(servers) === JSON.stringify(registered)) return;
    for (const { name } of registered) cursor.unregisterServer(name);
    for (const { name, ...server } of servers) cursor.registerServer({ name, server: { ...server, env: {} } });
    registered = servers;
  };
  const listener = workspace.onScan(() => {
    replace(serversOf(workspace));
  });
  return new vscode.Disposable(() => {
    listener.dispose();
    replace([]);
  });
}

export function registerMcpServers(workspace: Workspace) {
  const cursor = (vscode as { cursor?: { mcp?: CursorMcp } }).cursor?.mcp;
  if (cursor) return registerWithCursor(cursor, workspace);
  return vscode.lm.registerMcpServerDefinitionProvider('agentd', {
    onDidChangeMcpServerDefinitions: workspace.onScan,
    provideMcpServerDefinitions: () =>
      serversOf(workspace).map(({ name, command, args }) => new vscode.McpStdioServerDefinition(name, command, args)),
  });
}

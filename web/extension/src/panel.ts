// The panel in a tab. It is loaded from the extension's own files, as the daemon refuses to be framed.
import * as vscode from 'vscode';

import { showError } from './messages';
import { type FromPage, relay, type ToPage } from './relay';
import type { Repository } from './repository';

function pageOf(webview: vscode.Webview, extension: vscode.Uri) {
  const file = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(extension, name)).toString();
  const own = ['script', 'style', 'font'].map((kind) => `${kind}-src ${webview.cspSource}`).join('; ');
  const policy = `default-src 'none'; ${own}; img-src ${webview.cspSource} data:; base-uri 'none'; form-action 'none'`;
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta http-equiv="Content-Security-Policy" content="${policy}" />
    <link rel="stylesheet" href="${file('panel/app.css')}" />
    <link rel="stylesheet" href="${file('media/panel.css')}" />
    <script defer src="${file('media/bridge.js')}"></script>
    <script type="module" src="${file('panel/app.js')}"></script>
  </head>
  <body></body>
</html>`;
}

/** `place` is the end of the panel's link for editors: an escaped path, a colon and a line. */
async function edit(place: string) {
  const [file = '', line = '1'] = place.split(':');
  const start = new vscode.Position(Number(line) - 1, 0);
  const selection = new vscode.Range(start, start);
  await vscode.window.showTextDocument(vscode.Uri.file(decodeURIComponent(file)), { selection });
}

class Tab {
  readonly view: vscode.WebviewPanel;
  private readonly aborts = new Map<number, (() => void) | undefined>();
  private address = '';
  private isOpen = true;

  constructor(
    private readonly repository: Repository,
    extension: vscode.Uri,
  ) {
    this.view = vscode.window.createWebviewPanel('agentd', `agentd: ${repository.name}`, vscode.ViewColumn.Active, {
      enableScripts: true,
      retainContextWhenHidden: true,
      localResourceRoots: [extension],
    });
    this.view.iconPath = vscode.Uri.joinPath(extension, 'panel/icon.svg');
    this.view.webview.html = pageOf(this.view.webview, extension);
    this.view.webview.onDidReceiveMessage((message: FromPage) => {
      this.receive(message);
    });
    this.view.onDidDispose(() => {
      this.isOpen = false;
      this.abortAll();
    });
  }

  go(address: string) {
    this.address = address;
    if (address) this.send({ kind: 'go', address });
  }

  private send(message: ToPage) {
    if (this.isOpen) void this.view.webview.postMessage(message);
  }

  private abortAll() {
    for (const abort of this.aborts.values()) abort?.();
    this.aborts.clear();
  }

  private receive(message: FromPage) {
    if (message.kind === 'ready') {
      this.abortAll(); // The editor loads the page anew when its tab moves to another window.
      this.go(this.address);
    } else if (message.kind === 'edit') {
      edit(message.place).catch(showError);
    } else if (message.kind === 'abort') {
      this.aborts.get(message.id)?.();
      this.aborts.delete(message.id);
    } else {
      const abort = relay(this.repository.daemon.connection, message, (reply) => {
        if (reply.kind === 'end') this.aborts.delete(reply.id);
        this.send(reply);
      });
      this.aborts.set(message.id, abort);
    }
  }
}

export class Panels {
  private readonly tabs = new Map<Repository, Tab>();

  constructor(private readonly extension: vscode.Uri) {}

  /** `route` is a page of the panel, such as ['runs', 'r1']. */
  async show(repository: Repository, route?: string[]) {
    await repository.daemon.start();
    let tab = this.tabs.get(repository);
    if (!tab) {
      this.tabs.set(repository, (tab = new Tab(repository, this.extension)));
      tab.view.onDidDispose(() => this.tabs.delete(repository));
    }
    tab.view.reveal();
    if (route) tab.go(`#/${route.map(encodeURIComponent).join('/')}`);
  }

  dispose() {
    for (const { view } of this.tabs.values()) view.dispose();
  }
}

export async function openInBrowser({ daemon }: Repository) {
  const { url, token } = await daemon.start();
  const forwarded = await vscode.env.asExternalUri(vscode.Uri.parse(url));
  // Behind a proxy the daemon refuses the Host, and the token would be stored for an origin that other pages share.
  if (!/^http:\/\/(127\.0\.0\.1|localhost):\d+\/?$/.test(forwarded.toString(true))) {
    throw new Error('This editor reaches ports through a proxy, which agentd refuses. Use "agentd: Open the Panel".');
  }
  await vscode.env.openExternal(forwarded.with({ fragment: `token=${token}` }));
}

// Open findings, as the editor's problems.
import * as vscode from 'vscode';

import type { Place, PlacedFinding } from './places';
import { oneLine } from './wording';
import type { Workspace } from './workspace';

const { Error: error, Warning: warning, Information: information } = vscode.DiagnosticSeverity;
const severities = { P0: error, P1: error, P2: warning, P3: information };
/** The editor clips a range to its line. */
const lineEnd = 10_000;

export function rangeOf({ line }: Place) {
  const index = Math.max(line - 1, 0);
  return new vscode.Range(index, 0, index, lineEnd);
}

export const describeFinding = ({ severity, title, evidence, recommendation }: PlacedFinding) =>
  [`${severity}: ${oneLine(title)}`, evidence, recommendation].filter(Boolean).join('\n');

export function showProblems(workspace: Workspace) {
  const collection = vscode.languages.createDiagnosticCollection('agentd');
  let shown = '';
  const listener = workspace.onChange(() => {
    const byRun = workspace.repositories.flatMap(({ findings }) => [...findings].filter(([, open]) => open.length > 0));
    // Setting them again would undo how the editor has moved them with unsaved edits.
    if (shown === (shown = JSON.stringify(byRun))) return;
    const entries: [vscode.Uri, vscode.Diagnostic[]][] = [];
    for (const [run, findings] of byRun) {
      for (const finding of findings) {
        const { place, severity, id } = finding;
        if (!place) continue;
        const problem = new vscode.Diagnostic(rangeOf(place), describeFinding(finding), severities[severity]);
        problem.source = 'agentd';
        problem.code = `${run}/${id}${place.copy ? ', in a read-only copy' : ''}`;
        entries.push([vscode.Uri.file(place.file), [problem]]);
      }
    }
    collection.clear();
    collection.set(entries);
  });
  return vscode.Disposable.from(listener, collection);
}

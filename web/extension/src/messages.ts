// Every notification of the extension goes through here, so that none can hold a link.
import * as vscode from 'vscode';

import { MissingProgram } from './program';
import { withoutLinks } from './wording';

export const offer = <Choice extends string>(text: string, ...choices: Choice[]) =>
  vscode.window.showInformationMessage(withoutLinks(text), ...choices);

export async function confirm(question: string, detail: string, verb: string) {
  return (await vscode.window.showWarningMessage(withoutLinks(question), { modal: true, detail }, verb)) === verb;
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

export function showError(error: unknown) {
  const choices = error instanceof MissingProgram ? ['Set Its Path'] : [];
  void vscode.window.showErrorMessage(withoutLinks(messageOf(error)), ...choices).then((chosen) => {
    if (chosen) void vscode.commands.executeCommand('workbench.action.openSettings', 'agentd.path');
  });
}

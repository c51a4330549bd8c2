// The binary on a pseudo-terminal.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { binary, until } from './project.mjs';

export const controlCharacter = /[\0-\x08\x0b-\x1f\x7f-\x9f]/;

/** `screen` is all that it has written. `type` sends keys, and waits until what follows them matches. */
export function onTerminal(project, args) {
  const command = `stty cols 100 rows 30; exec ${[binary, ...args].map((word) => `'${word}'`).join(' ')}`;
  const child = spawn('script', ['--quiet', '--return', '--command', command, '/dev/null'], { cwd: project.root, env: { ...project.env, TERM: 'xterm' } });
  const terminal = { screen: '', child, done: once(child, 'close').then(([status]) => status) };
  child.stdout.setEncoding('utf8').on('data', (text) => (terminal.screen += text));
  terminal.type = (keys, expected) => {
    const start = keys ? terminal.screen.length : 0;
    child.stdin.write(keys);
    const shown = () => terminal.screen.slice(start).replaceAll('\r\n', '\n');
    return until(() => expected.test(shown()) && shown(), { toString: () => `${expected} in:\n${shown()}` });
  };
  return terminal;
}

// A project with a scripted GitHub, and Workers whose every attempt shows in their file.
import assert from 'node:assert/strict';
import { scriptedGitHub } from './github.mjs';
import { program } from './programs.mjs';
import { exits, worker } from './runs.mjs';
import { get, keepingPrompt, supervise } from './supervision.mjs';

const gh = program('gh');
export const needsGh = { skip: !gh && 'gh is not installed; scripts/setup gets it through micromamba' };

export const passing = { name: 'tests', conclusion: 'success' };
export const failing = (log) => ({ name: 'tests', conclusion: 'failure', log });

export async function withGitHub(t) {
  const { project, signals, promptOf } = supervise(t);
  const github = await scriptedGitHub(t, project, gh);
  github.checks = () => [passing];
  const agentd = async (...args) => {
    const result = await project.start([...args, '--json']).done;
    return { ...result, json: result.stdout && JSON.parse(result.stdout) };
  };
  const counting = (id, then = 'true') => worker(id, `${keepingPrompt(signals)}; mkdir -p ${id}; echo $AGENTD_ATTEMPT > ${id}/value.txt; ${then}`);
  return {
    project, signals, promptOf, github, agentd, counting,
    complete: (tasks = [counting('api')], more = {}) => exits(0, project.run({ task: 'Export reports', verify: 'true', tasks, ...more })),
    watch: (...flags) => agentd('pr', 'r1', '--watch', '--interval', '10ms', ...flags),
    findings: async () => (await get(project, '/runs/r1/findings')).items,
    /** The attempt of a Worker that a pushed commit holds. */
    valueAt: (commit, id = 'api') => Number(github.git(['show', `${commit}:${id}/value.txt`])),
    /** Checks that `agentd pr` is refused with this exit code and error code, and gives the message. */
    async refused(status, code, ...args) {
      const { error } = exits(status, await agentd('pr', ...args));
      assert.equal(error.code, code, error.message);
      return error.message;
    },
  };
}

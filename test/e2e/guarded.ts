import { expect } from 'vitest';
import { Checker } from '../simulation/checker/index.js';
import { filesOf, ROOT } from '../support/policies.js';
import { createWorkspace } from '../support/workspace.js';

/** A workspace with a project deployed, whose changes are judged after every write by the simulation's checker. */
export async function guardedWorkspace(project, { files, allow, ...settings } = {}) {
  const checker = new Checker({ owner: 'tests', environment: 'prod', root: ROOT });
  const { onWrite, onAnswer } = checker;
  const workspace = await createWorkspace({ files: { ...filesOf(project), ...files }, ...settings, onAnswer });
  workspace.onWrite = onWrite;
  await workspace.deploy({ allow });
  workspace.rest();
  /** Judges all that `work` writes as one run. It must resolve with the result of its last. */
  const watch = async (work, { settle } = {}) => {
    checker.begin(workspace.emulator, workspace.clock);
    const result = await work();
    expect(checker.finish({ hazards: result.plan.hazards, settle })).toEqual([]);
    return result;
  };
  const change = (next, options) => {
    workspace.write(filesOf(next));
    return watch(() => workspace.deploy(options), options);
  };
  return Object.assign(workspace, { watch, change });
}

/** Applies until the process dies: after `count` writes, and either before or just after the next one takes effect. */
export async function applyUntilKilled(workspace, count, afterEffect, options) {
  const death = new AbortController();
  const [earlier, { onWrite }] = [workspace.writes.length, workspace];
  const made = () => workspace.writes.length - earlier;
  workspace.intercept = ({ method }) => {
    if (!afterEffect && /PUT|DELETE/.test(method) && made() >= count) death.abort();
    return death.signal.aborted ? 'drop' : undefined;
  };
  workspace.onWrite = (event) => {
    onWrite?.(event);
    if (afterEffect && made() > count) death.abort();
  };
  const transport = async (request) => {
    const response = await workspace.emulator.fetch(request);
    death.signal.throwIfAborted();
    return response;
  };
  await workspace.apply({ ...options, transport, signal: death.signal });
  Object.assign(workspace, { intercept: undefined, onWrite });
  return death.signal.aborted;
}

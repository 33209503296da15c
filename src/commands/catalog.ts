import type { CommandTree, Noun, Spec } from '../core/command.ts';
import * as agent from './agent/spec.ts';
import * as api from './api/spec.ts';
import * as completion from './completion/spec.ts';
import * as webConsole from './console/spec.ts';
import * as executions from './executions/spec.ts';
import * as fleet from './fleet/spec.ts';
import * as gitops from './gitops/spec.ts';
import * as instances from './instances/spec.ts';
import * as mcp from './mcp/spec.ts';
import * as resources from './resources/spec.ts';
import * as sandbox from './sandbox/spec.ts';
import * as trigger from './trigger/spec.ts';
import * as validate from './validate/spec.ts';
import * as workflows from './workflows/spec.ts';

/** Loaded on every start, so these files hold declarations only. The order is that of help. */
const areas: { nouns?: readonly Noun[]; commands: readonly Spec[] }[] = [
  instances,
  workflows,
  executions,
  resources,
  validate,
  gitops,
  fleet,
  trigger,
  agent,
  mcp,
  completion,
  webConsole,
  sandbox,
  api,
];

export const catalog: CommandTree = {
  nouns: areas.flatMap(({ nouns = [] }) => nouns),
  commands: areas.flatMap(({ commands }) => commands),
};

import { defineCommand, type Noun } from '../../core/command.ts';
import { executionStatuses } from '../../core/executions/types.ts';
import { limitField, waitFields } from '../kit/fields.ts';

export const nouns: Noun[] = [
  {
    name: 'executions',
    aliases: ['execution', 'exec'],
    summary: 'Inspect, watch, stop, retry and prune runs',
  },
];

const id = { type: 'string', positional: true, required: true, help: 'Execution id' } as const;
const idUnlessFiltered = {
  type: 'string',
  positional: true,
  help: 'Execution id, unless filters select several',
} as const;
const workflow = {
  type: 'string',
  short: 'w',
  complete: 'workflow',
  help: 'Only this workflow, by id or name',
} as const;
const status = {
  type: 'list',
  commas: true,
  choices: executionStatuses,
  help: 'Only these statuses',
} as const;
const since = {
  type: 'string',
  placeholder: 'TIME',
  help: 'Only those started since: 24h, or a date',
} as const;
const error = {
  type: 'string',
  placeholder: 'TEXT',
  help: 'Only failures with this in their error',
} as const;
const length = {
  limit: { ...limitField, help: 'Stop after this many (default: 50)' },
  all: { type: 'boolean', mcp: false, help: 'List every one' },
} as const;

export const commands = [
  defineCommand({
    path: ['executions', 'list'],
    aliases: ['ls'],
    summary: 'List executions, newest first, running ones included',
    examples: ['executions list', 'executions list --workflow "Lead capture" --status error --since 24h'],
    effect: 'read',
    toolset: 'core',
    fleet: true,
    input: { workflow, status, since, error: { ...error, mcp: false }, ...length },
    load: async () => (await import('./list.ts')).list,
  }),
  defineCommand({
    path: ['executions', 'search'],
    summary: 'Find failed executions by the text of their error',
    examples: ['executions search "rate limit" --since 7d', 'executions search ECONNREFUSED --all-instances'],
    effect: 'read',
    toolset: 'triage',
    fleet: true,
    input: {
      text: {
        type: 'string',
        positional: true,
        required: true,
        help: 'Part of the message, the cause or the name of the node',
      },
      workflow,
      since,
      ...length,
    },
    load: async () => (await import('./list.ts')).search,
  }),
  defineCommand({
    path: ['executions', 'get'],
    aliases: ['show'],
    summary: "Show an execution: each node's result, and the cause of a failure",
    examples: [
      'executions get 42',
      'executions get 42 --node "Fetch price"',
      'executions get 42 --waterfall',
    ],
    effect: 'read',
    toolset: 'core',
    input: {
      id,
      node: {
        type: 'string',
        placeholder: 'NAME',
        help: "Add this node's items, with secret headers masked",
      },
      waterfall: { type: 'boolean', mcp: false, help: 'Add when each node ran, and for how long' },
    },
    load: () => import('./get.ts'),
  }),
  defineCommand({
    path: ['executions', 'stats'],
    summary: 'Show the failure rate, run times and a timeline for each workflow',
    details: 'Counts the executions that n8n has kept, apart from runs from the editor.',
    examples: ['executions stats', 'executions stats --since 7d --all-instances'],
    effect: 'read',
    toolset: 'triage',
    fleet: true,
    input: { workflow, since: { ...since, default: '24h' } },
    load: () => import('./stats.ts'),
  }),
  defineCommand({
    path: ['executions', 'watch'],
    summary: 'Print each execution as it starts and ends, until stopped',
    examples: ['executions watch', 'executions watch --status error,crashed -o jsonl'],
    effect: 'read',
    toolset: false,
    live: true,
    input: {
      workflow,
      status,
      interval: { type: 'duration', default: '2s', help: 'Pause between looks' },
      limit: limitField,
    },
    load: () => import('./watch.ts'),
  }),
  defineCommand({
    path: ['executions', 'wait'],
    summary: 'Wait for an execution to end, and exit by its result',
    examples: ['executions wait 42 --wait-timeout 1h'],
    effect: 'read',
    toolset: 'core',
    input: { id, ...waitFields },
    load: async () => (await import('./inspect.ts')).wait,
  }),
  defineCommand({
    path: ['executions', 'stop'],
    aliases: ['cancel'],
    summary: 'Stop a running, waiting or queued execution, or all that match',
    examples: ['executions stop 42', 'executions stop --workflow "Lead capture" --older-than 1h'],
    effect: 'write',
    toolset: 'triage',
    input: {
      id: idUnlessFiltered,
      workflow,
      status: { ...status, choices: ['running', 'waiting', 'new'] },
      olderThan: { type: 'string', placeholder: 'TIME', help: 'Only those started before: 1h, or a date' },
      all: { type: 'boolean', help: 'Every one that has not ended' },
    },
    load: async () => (await import('./control.ts')).stop,
  }),
  defineCommand({
    path: ['executions', 'retry'],
    summary: "Run failed executions again from the failed node, and exit by the new runs' results",
    details:
      'Refused for one that is still running, or that has already been retried with success. Filters retry ' +
      'oldest first, one at a time, and leave out runs from the editor and, without --workflow, sub-workflows.',
    examples: [
      'executions retry 42',
      'executions retry 42 --latest',
      'executions retry --error "rate limit" --since 2h',
    ],
    effect: 'write',
    toolset: 'triage',
    input: {
      id: idUnlessFiltered,
      latest: { type: 'boolean', help: 'Use the workflow as it is now, not as it was' },
      workflow,
      status: { ...status, choices: ['error', 'crashed'] },
      since,
      error,
      all: { type: 'boolean', help: 'Every failure that has not been made good' },
      limit: limitField,
      ...waitFields,
    },
    load: () => import('./retry.ts'),
  }),
  defineCommand({
    path: ['executions', 'delete'],
    aliases: ['rm'],
    summary: 'Delete an execution',
    examples: ['executions delete 42 --yes'],
    effect: 'destructive',
    toolset: 'triage',
    input: { id },
    load: async () => (await import('./control.ts')).remove,
  }),
  defineCommand({
    path: ['executions', 'prune'],
    summary: 'Delete old executions, sparing those that have not ended',
    examples: [
      'executions prune --older-than 30d --dry-run',
      'executions prune --older-than 7d --status success --yes',
    ],
    effect: 'destructive',
    toolset: 'triage',
    input: {
      olderThan: {
        type: 'string',
        required: true,
        placeholder: 'TIME',
        help: 'Those that ended before: 30d, or a date',
      },
      workflow,
      status: { ...status, choices: ['success', 'error', 'crashed', 'canceled'] },
    },
    load: () => import('./prune.ts'),
  }),
];

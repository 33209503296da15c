import { defineCommand, type Noun } from '../../core/command.ts';
import { executionStatuses } from '../../core/executions/types.ts';
import { limitField, waitFields } from '../kit/fields.ts';

export const nouns: Noun[] = [
  { name: 'executions', aliases: ['execution', 'exec'], summary: 'Inspect, wait for, stop and retry runs' },
];

const id = { type: 'string', positional: true, required: true, help: 'Execution id' } as const;

export const commands = [
  defineCommand({
    path: ['executions', 'list'],
    aliases: ['ls'],
    summary: 'List executions, newest first, running ones included',
    examples: ['executions list', 'executions list --workflow "Lead capture" --status error --since 24h'],
    effect: 'read',
    toolset: 'core',
    fleet: true,
    input: {
      workflow: {
        type: 'string',
        short: 'w',
        complete: 'workflow',
        help: 'Only this workflow, by id or name',
      },
      status: { type: 'list', commas: true, choices: executionStatuses, help: 'Only these statuses' },
      since: { type: 'string', placeholder: 'TIME', help: 'Only those started since: 24h, or a date' },
      limit: { ...limitField, help: 'Stop after this many (default: 50)' },
      all: { type: 'boolean', mcp: false, help: 'List every one' },
    },
    load: () => import('./list.ts'),
  }),
  defineCommand({
    path: ['executions', 'get'],
    aliases: ['show'],
    summary: "Show an execution: each node's result, and the cause of a failure",
    examples: ['executions get 42'],
    effect: 'read',
    toolset: 'core',
    input: { id },
    load: async () => (await import('./inspect.ts')).get,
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
    summary: 'Stop a running or waiting execution',
    examples: ['executions stop 42'],
    effect: 'write',
    toolset: 'triage',
    input: { id },
    load: async () => (await import('./control.ts')).stop,
  }),
  defineCommand({
    path: ['executions', 'retry'],
    summary: "Run a failed execution again from the failed node, and exit by the new run's result",
    details: 'Refused for one that is still running, or that has already been retried with success.',
    examples: ['executions retry 42', 'executions retry 42 --latest'],
    effect: 'write',
    toolset: 'triage',
    input: {
      id,
      latest: { type: 'boolean', help: 'Use the workflow as it is now, not as it was' },
      ...waitFields,
    },
    load: async () => (await import('./control.ts')).retry,
  }),
  defineCommand({
    path: ['executions', 'delete'],
    summary: 'Delete an execution',
    examples: ['executions delete 42 --yes'],
    effect: 'destructive',
    toolset: 'triage',
    input: { id },
    load: async () => (await import('./control.ts')).remove,
  }),
];

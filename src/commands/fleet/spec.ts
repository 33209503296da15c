import { defineCommand } from '../../core/command.ts';
import { findingKinds } from '../../core/health/kinds.ts';
import { limitField } from '../kit/fields.ts';

export const commands = [
  defineCommand({
    path: ['workflows', 'search'],
    summary: 'Find workflows by text, node type, credential or webhook path',
    details: 'Looks at the draft and the live version. A workflow must match everything that is given.',
    examples: [
      'workflows search api.example.com',
      'workflows search --node-type slack --active --all-instances',
      'workflows search --webhook https://n8n.example.com/webhook/orders',
    ],
    effect: 'read',
    toolset: 'triage',
    fleet: true,
    input: {
      text: {
        type: 'string',
        positional: true,
        help: 'Text in a name, a note or a parameter, in any letter case',
      },
      nodeType: {
        type: 'string',
        alias: 'type',
        placeholder: 'TYPE',
        help: 'Has such a node: httpRequest, or the full type',
      },
      credential: {
        type: 'string',
        complete: 'credential',
        help: 'Uses this credential: its id, name or type',
      },
      webhook: { type: 'string', placeholder: 'PATH', help: 'Listens here: part of a path, or a whole URL' },
      active: { type: 'boolean', help: 'Only published workflows' },
      limit: limitField,
    },
    load: () => import('./search.ts'),
  }),
  defineCommand({
    path: ['health'],
    summary: 'Say what is broken, where and why; exit 1 on findings',
    details:
      'Reports failures by workflow, node and cause, stuck runs, schedules and webhooks that do not work, ' +
      'dead references, drafts ahead of the live version, and a key that is about to expire. ' +
      'What it cannot tell goes to stderr, and is no finding.',
    examples: ['health', 'health --all-instances --since 1h --ignore draft'],
    effect: 'read',
    toolset: 'triage',
    fleet: true,
    input: {
      since: {
        type: 'string',
        default: '24h',
        placeholder: 'TIME',
        help: 'Count failures since: an age, or a date',
      },
      stuckAfter: {
        type: 'duration',
        default: '1h',
        help: 'Report runs that are running or queued for longer',
      },
      ignore: {
        type: 'list',
        commas: true,
        choices: findingKinds.filter((kind) => kind !== 'instance' && kind !== 'unknown'),
        help: 'Skip these checks',
      },
      published: { type: 'boolean', help: 'Skip the references of unpublished workflows' },
      strict: { type: 'boolean', help: 'Count what cannot be checked as findings' },
    },
    load: () => import('./health.ts'),
  }),
  defineCommand({
    path: ['doctor'],
    summary: "Check n8nctl's own setup: files, instances, keys and the guard",
    details:
      'Exits 1 if a check fails; a warning does not count. With --instance it asks only that instance.',
    examples: ['doctor', 'doctor -i prod'],
    effect: 'read',
    toolset: 'triage',
    input: {},
    load: () => import('./doctor.ts'),
  }),
];

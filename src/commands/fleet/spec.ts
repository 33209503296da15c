import { defineCommand } from '../../core/command.ts';
import { findingKinds } from '../../core/health/kinds.ts';

export const commands = [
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
      unpublished: { type: 'boolean', help: 'Check the references of unpublished workflows too' },
      strict: { type: 'boolean', help: 'Count what cannot be checked as findings' },
    },
    load: () => import('./health.ts'),
  }),
];

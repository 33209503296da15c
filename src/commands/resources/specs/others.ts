import { defineCommand, type Noun } from '../../../core/command.ts';
import { limitField, workflowArgument } from '../../kit/fields.ts';
import { destinationField } from './resource.ts';

/** These are verbs of nouns that other areas declare, and one top-level command. */
export const nouns: Noun[] = [];

export const commands = [
  defineCommand({
    path: ['workflows', 'history'],
    aliases: ['versions'],
    summary: 'List the versions that n8n keeps of a workflow, or show one',
    examples: [
      'workflows history "Order intake"',
      'workflows history "Order intake" 3f2b8c1e-7a54-4c0d-9e61-2d5f0b7a9c43',
    ],
    effect: 'read',
    toolset: 'gitops',
    input: {
      workflow: workflowArgument,
      versionId: {
        type: 'string',
        positional: true,
        help: 'Show only this version; -o json gives its nodes',
      },
      limit: limitField,
    },
    load: async () => (await import('../workflows.ts')).history,
  }),
  defineCommand({
    path: ['workflows', 'transfer'],
    summary: 'Move a workflow to another project',
    details: 'Its credentials stay where they are.',
    examples: ['workflows transfer "Order intake" --to Finance'],
    effect: 'write',
    toolset: 'admin',
    input: { workflow: workflowArgument, to: destinationField },
    load: async () => (await import('../workflows.ts')).move,
  }),
  defineCommand({
    path: ['executions', 'tags'],
    summary: "List or replace an execution's tags",
    details:
      'These are annotation tags, which n8n keeps apart from those of workflows and creates only in its editor. ' +
      '--set takes ids, and the names of tags that the execution already has.',
    examples: [
      'executions tags 42',
      'executions tags 42 --set Xh2kq9PzT1mB7cLd',
      'executions tags 42 --set ""',
    ],
    effect: 'read',
    toolset: 'triage',
    input: {
      execution: { type: 'string', positional: true, required: true, help: 'Execution id' },
      set: {
        type: 'list',
        commas: true,
        placeholder: 'A,B',
        raises: 'write',
        help: 'Replace the tags with these',
      },
    },
    load: () => import('../execution-tags.ts'),
  }),
  defineCommand({
    path: ['audit'],
    summary: "Run n8n's security audit",
    details: "For the category instance, n8n asks its makers' version service whether it is out of date.",
    examples: ['audit', 'audit --categories credentials,nodes --all-instances'],
    effect: 'read',
    toolset: 'admin',
    fleet: true,
    input: {
      categories: {
        type: 'list',
        commas: true,
        alias: 'category',
        choices: ['credentials', 'database', 'nodes', 'filesystem', 'instance'],
        help: 'Only these (default: all)',
      },
      daysAbandoned: {
        type: 'integer',
        min: 1,
        placeholder: 'N',
        help: 'Days without a run after which a workflow counts as abandoned (default: 90)',
      },
    },
    load: () => import('../audit.ts'),
  }),
];

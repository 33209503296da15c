import { defineCommand, type Noun } from '../../core/command.ts';

export const nouns: Noun[] = [
  { name: 'instances', aliases: ['instance'], summary: 'Register n8n instances under short aliases' },
];

const alias = {
  type: 'string',
  positional: true,
  complete: 'instance',
  help: 'Alias of the instance',
} as const;
const requiredAlias = { ...alias, required: true } as const;
const url = { type: 'string', help: 'Base URL, with any sub-path' } as const;

const settings = {
  apiKeyStdin: { type: 'boolean', help: 'Read the API key from stdin and store it' },
  apiKeyEnv: { type: 'string', placeholder: 'NAME', help: 'Read the API key from this variable on each use' },
  apiKeyCommand: { type: 'string', placeholder: 'CMD', help: 'Run this command for the API key on each use' },
  description: { type: 'string', placeholder: 'TEXT', help: 'A note for people and agents' },
  header: {
    type: 'list',
    short: 'H',
    placeholder: '"NAME: VALUE"',
    help: 'Extra header for an access gateway',
  },
  headerEnv: {
    type: 'list',
    placeholder: 'NAME=VARIABLE',
    help: "Extra header, stored from a variable's value",
  },
  caFile: { type: 'string', placeholder: 'FILE', help: 'PEM file of the certificate authority to trust' },
  webhookUrl: { type: 'string', placeholder: 'URL', help: 'Base URL of webhooks, where it differs' },
  policy: {
    type: 'string',
    choices: ['read-only', 'no-destructive', 'none'],
    help: 'Limit what n8nctl may do there',
  },
  default: { type: 'boolean', help: 'Make it the default instance' },
} as const;

export const commands = [
  defineCommand({
    path: ['instances', 'list'],
    aliases: ['ls'],
    summary: 'List the registered instances',
    examples: ['instances list'],
    effect: 'read',
    toolset: 'core',
    local: true,
    input: {},
    load: async () => (await import('./inspect.ts')).list,
  }),
  defineCommand({
    path: ['instances', 'add'],
    summary: 'Register an instance',
    details:
      'Create the key in n8n under Settings > n8n API. With no --api-key flag, a hidden prompt asks for it. ' +
      'The first instance becomes the default.',
    examples: [
      'instances add prod --url https://n8n.example.com',
      'instances add ci --url https://n8n.example.com/ci --api-key-env CI_N8N_KEY',
      'instances add prod --url https://n8n.example.com --api-key-command "pass show n8n/prod"',
    ],
    effect: 'write',
    peopleOnly: true,
    toolset: false,
    local: true,
    input: { alias: requiredAlias, url: { ...url, required: true }, ...settings },
    load: async () => (await import('./change.ts')).add,
  }),
  defineCommand({
    path: ['instances', 'test'],
    summary: 'Call an instance, and give the latency or the exact cause of failure',
    examples: ['instances test', 'instances test prod'],
    effect: 'read',
    toolset: 'admin',
    fleet: true,
    input: { alias },
    load: () => import('./test.ts'),
  }),
  defineCommand({
    path: ['instances', 'show'],
    aliases: ['get'],
    summary: 'Show the settings of an instance',
    examples: ['instances show prod'],
    effect: 'read',
    toolset: 'admin',
    input: { alias },
    load: async () => (await import('./inspect.ts')).show,
  }),
  defineCommand({
    path: ['instances', 'update'],
    summary: 'Change the settings of an instance',
    details:
      'What is not named stays, the key too. A new URL needs the key again, and drops the extra headers and the webhook URL. ' +
      'An empty value removes a description, header, CA file or webhook URL.',
    examples: ['instances update prod --api-key-stdin', 'instances update prod --policy no-destructive'],
    effect: 'write',
    peopleOnly: true,
    toolset: false,
    local: true,
    input: { alias: requiredAlias, url, ...settings },
    load: async () => (await import('./change.ts')).update,
  }),
  defineCommand({
    path: ['instances', 'use'],
    summary: 'Make an instance the default',
    examples: ['instances use staging'],
    effect: 'write',
    peopleOnly: true,
    toolset: false,
    local: true,
    input: { alias: requiredAlias },
    load: async () => (await import('./change.ts')).use,
  }),
  defineCommand({
    path: ['instances', 'remove'],
    aliases: ['rm', 'delete'],
    summary: 'Forget an instance and its key',
    details: 'Nothing changes in n8n. If it was the default, the first remaining instance takes over.',
    examples: ['instances remove staging'],
    effect: 'write',
    peopleOnly: true,
    toolset: false,
    local: true,
    input: { alias: requiredAlias },
    load: async () => (await import('./change.ts')).remove,
  }),
];

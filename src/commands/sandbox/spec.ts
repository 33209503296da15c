import { defineCommand, type Noun } from '../../core/command.ts';

export const nouns: Noun[] = [{ name: 'sandbox', summary: 'Run a scratch n8n on this machine' }];

const name = {
  type: 'string',
  default: 'sandbox',
  placeholder: 'ALIAS',
  help: 'Name of the sandbox, which is also its instance alias',
} as const;

export const commands = [
  defineCommand({
    path: ['sandbox', 'up'],
    summary: 'Install a real n8n, start it on loopback and register it',
    details:
      'The first run of each n8n version downloads about 3 GB from npm into the cache folder. ' +
      "n8n's own outbound calls (telemetry, version checks, templates) are off. " +
      'A sandbox that is already up is left as it is.',
    examples: ['sandbox up', 'sandbox up --name old --n8n-version 1.123.81 --port 5700'],
    effect: 'write',
    toolset: false,
    local: true,
    input: {
      name,
      n8nVersion: {
        type: 'string',
        placeholder: 'X.Y.Z',
        help: 'n8n to run (default: the newest tested one that Node can run)',
      },
      node: { type: 'string', placeholder: 'PATH', peopleOnly: true, help: 'The node program that runs n8n' },
      port: { type: 'integer', min: 1, help: 'Port to listen on (default: a free one)' },
      env: { type: 'list', placeholder: 'NAME=VALUE', peopleOnly: true, help: 'A setting for n8n' },
    },
    load: async () => (await import('./handlers.ts')).up,
  }),
  defineCommand({
    path: ['sandbox', 'status'],
    summary: 'Say whether the sandbox is up, and how to sign in to it',
    examples: ['sandbox status'],
    effect: 'read',
    toolset: false,
    local: true,
    input: { name },
    load: async () => (await import('./handlers.ts')).status,
  }),
  defineCommand({
    path: ['sandbox', 'down'],
    summary: 'Stop the sandbox and throw its data away',
    details: 'The installed n8n stays in the cache, so the next start takes seconds.',
    examples: ['sandbox down', 'sandbox down --keep-data'],
    effect: 'write',
    toolset: false,
    local: true,
    input: {
      name,
      keepData: { type: 'boolean', help: 'Keep its workflows and its alias for the next start' },
    },
    load: async () => (await import('./handlers.ts')).down,
  }),
];

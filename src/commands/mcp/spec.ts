import { defineCommand, type InputOf, type Noun } from '../../core/command.ts';

export const nouns: Noun[] = [{ name: 'mcp', summary: 'Offer these commands to agents as MCP tools' }];

const offerFields = {
  toolsets: {
    type: 'list',
    commas: true,
    choices: ['core', 'triage', 'gitops', 'data', 'admin', 'triggers', 'all'],
    placeholder: 'A,B',
    help: 'Toolsets to add to core',
  },
  readOnly: { type: 'boolean', help: 'Offer only tools and arguments that change nothing' },
  allowDestructive: { type: 'boolean', help: 'Offer destructive tools and arguments too' },
} as const;

/** Which tools a server offers. */
export type Offer = InputOf<typeof offerFields>;

const installFields = {
  host: {
    type: 'string',
    required: true,
    choices: ['claude-code', 'codex', 'opencode', 'cursor', 'vscode', 'claude-desktop'],
    help: 'Agent host',
  },
  scope: {
    type: 'string',
    choices: ['project', 'user'],
    help: 'Whose settings (default: project; user for codex and claude-desktop)',
  },
  ...offerFields,
} as const;

export type InstallInput = InputOf<typeof installFields>;

export const commands = [
  defineCommand({
    path: ['mcp', 'start'],
    aliases: ['serve'],
    summary: 'Serve MCP on standard input and output',
    details:
      'An agent host starts this; see `n8nctl mcp install`. --instance sets the instance of calls that name ' +
      'none, and --dry-run makes every call a dry run. Tools reach only files inside the working folder. ' +
      'When input ends, running calls get 3 seconds to answer, or the time of --timeout.',
    examples: ['mcp start', 'mcp start --toolsets triage,data', 'mcp start --read-only -i prod'],
    effect: 'read',
    toolset: false,
    live: true,
    input: { ...offerFields, allowDestructive: { ...offerFields.allowDestructive, peopleOnly: true } },
    load: () => import('./server.ts'),
  }),
  defineCommand({
    path: ['mcp', 'tools'],
    summary: 'List the tools that `mcp start` offers with the same flags',
    examples: ['mcp tools', 'mcp tools --toolsets all --allow-destructive -o json'],
    effect: 'read',
    toolset: false,
    local: true,
    input: offerFields,
    load: async () => (await import('./tools.ts')).list,
  }),
  defineCommand({
    path: ['mcp', 'install'],
    summary: "Add the server to an agent host's settings",
    details:
      'The rest of the file stays as it is, and a backup is left beside it. No key is written. The server ' +
      'is started with the --toolsets, --read-only, --allow-destructive and --instance given here.',
    examples: [
      'mcp install --host claude-code',
      'mcp install --host cursor --scope user --read-only -i prod',
    ],
    effect: 'write',
    peopleOnly: true,
    toolset: false,
    input: installFields,
    load: () => import('./install.ts'),
  }),
  defineCommand({
    path: ['mcp', 'more'],
    summary: 'Read a part that a shortened reply left out',
    examples: ['mcp more 4f2a9c-1'],
    effect: 'read',
    toolset: 'core',
    local: true,
    hidden: true,
    input: {
      part: { type: 'string', positional: true, required: true, help: 'From the marker' },
      path: { type: 'string', help: 'Only this dotted path in it, such as 0.json' },
      offset: { type: 'integer', help: 'Skip this many items, keys or characters' },
    },
    load: async () => (await import('./parts.ts')).more,
  }),
];

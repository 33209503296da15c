import { defineCommand, type Noun } from '../../core/command.ts';
import { hostNames } from '../../guard/hosts/names.ts';

export const nouns: Noun[] = [
  { name: 'agent', summary: 'Let coding agents use n8nctl without destroying anything' },
  { name: 'alias', summary: 'Give commands names of your own' },
];

const host = { type: 'string', choices: hostNames, help: 'Agent host' } as const;
const allWrites = { type: 'boolean', help: 'Deny writes too, in place of asking' } as const;
const scope = { type: 'string', choices: ['project', 'user'] } as const;
const aliasName = { type: 'string', positional: true, required: true, help: 'Name of the alias' } as const;

export const commands = [
  defineCommand({
    path: ['agent', 'guard'],
    summary: 'Make an agent host run reads, ask before writes, and deny the rest',
    details:
      'It prints the files for review unless --write or --merge is given. --write changes no existing file, ' +
      'and exits 4 if one lacks the current guard. After upgrading n8nctl, run it again with --merge.',
    examples: [
      'agent guard --host claude-code',
      'agent guard --host codex --merge',
      'agent guard --host opencode --all-writes --write',
    ],
    effect: 'write',
    peopleOnly: true,
    toolset: false,
    local: true,
    input: {
      host: { ...host, required: true },
      allWrites,
      write: { type: 'boolean', help: 'Create the files that are missing' },
      merge: { type: 'boolean', help: 'Also add the guard to existing files, after a backup' },
      scope: { ...scope, help: 'Whose settings: by default the user for Codex, otherwise the project' },
    },
    load: () => import('./guard.ts'),
  }),
  defineCommand({
    path: ['agent', 'check'],
    summary: 'Check that the guard is installed, current and answering',
    details: 'It exits 1, and says what to do, where there is no guard or a host would not use it.',
    examples: ['agent check', 'agent check --host codex'],
    effect: 'read',
    toolset: false,
    local: true,
    input: { host },
    load: async () => (await import('./check.ts')).check,
  }),
  defineCommand({
    path: ['agent', 'skill'],
    summary: 'Install a short skill that teaches agents n8nctl',
    examples: ['agent skill', 'agent skill --host codex --scope user'],
    effect: 'write',
    toolset: false,
    local: true,
    input: {
      host: { ...host, help: 'Only for this agent host' },
      scope: { ...scope, default: 'project', help: 'Whose settings' },
    },
    load: async () => (await import('./skill.ts')).skill,
  }),
  defineCommand({
    path: ['agent', 'hook'],
    summary: 'Judge one tool call of an agent host',
    details:
      'The installed guard runs this, with a PreToolUse payload on stdin. It prints a decision to ask or to ' +
      'deny, or nothing where it has no opinion. It exits 2, which blocks the call, on input it cannot read.',
    examples: ['agent hook --host claude-code'],
    effect: 'read',
    toolset: false,
    local: true,
    input: { host: { ...host, default: 'claude-code' }, allWrites },
    load: async () => (await import('./hook.ts')).hook,
  }),
  defineCommand({
    path: ['alias', 'list'],
    aliases: ['ls'],
    summary: 'List your aliases',
    examples: ['alias list'],
    effect: 'read',
    toolset: false,
    local: true,
    input: {},
    load: async () => (await import('./alias.ts')).list,
  }),
  defineCommand({
    path: ['alias', 'set'],
    summary: 'Add or replace an alias',
    details:
      'Arguments that follow an alias are added at its end. The guard judges it as what it stands for.',
    examples: [`alias set failures 'executions list --status error'`],
    effect: 'write',
    peopleOnly: true,
    toolset: false,
    local: true,
    input: {
      name: aliasName,
      expansion: {
        type: 'string',
        positional: true,
        required: true,
        help: 'A command with its flags, in quotes',
      },
    },
    load: async () => (await import('./alias.ts')).set,
  }),
  defineCommand({
    path: ['alias', 'remove'],
    aliases: ['rm', 'delete'],
    summary: 'Remove an alias',
    examples: ['alias remove failures'],
    effect: 'write',
    peopleOnly: true,
    toolset: false,
    local: true,
    input: { name: aliasName },
    load: async () => (await import('./alias.ts')).remove,
  }),
];

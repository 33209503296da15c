import { defineCommand } from '../../core/command.ts';

export const commands = [
  defineCommand({
    path: ['completion'],
    summary: 'Print the tab completion script for a shell',
    details:
      'It completes commands, flags and aliases, and the names of instances, workflows, tags, credentials, ' +
      'tables, templates and triggers. A saved copy stays current after an upgrade. In zsh it must come ' +
      'after compinit.',
    examples: [
      'completion bash >> ~/.bashrc',
      'completion zsh >> ~/.zshrc',
      'completion fish > ~/.config/fish/completions/n8nctl.fish',
    ],
    effect: 'read',
    toolset: false,
    local: true,
    input: {
      shell: {
        type: 'string',
        positional: true,
        required: true,
        choices: ['bash', 'zsh', 'fish'],
        help: 'Shell',
      },
    },
    load: async () => (await import('./handlers.ts')).script,
  }),
  defineCommand({
    path: ['__complete'],
    summary: 'Answer a completion script',
    examples: [`__complete --line 'n8nctl workflows li'`],
    effect: 'read',
    toolset: false,
    hidden: true,
    input: {
      line: { type: 'string', required: true, help: 'The command up to the cursor' },
      bashWord: { type: 'string', help: 'The end of the line that bash will replace' },
    },
    load: async () => (await import('./handlers.ts')).complete,
  }),
];

import { defineCommand, type Noun } from '../../core/command.ts';

export const nouns: Noun[] = [
  { name: 'trigger', aliases: ['triggers'], summary: 'Fire schedules, webhooks, watches and procedures' },
];

export const config = {
  type: 'string',
  path: 'read',
  placeholder: 'FILE',
  mcp: false,
  help: 'The trigger file (default: triggers.yaml in the configuration folder)',
} as const;

/** A trigger file can name any shell command. */
const runnableConfig = { ...config, peopleOnly: true } as const;

const id = { type: 'string', positional: true, complete: 'trigger', help: 'Source id' } as const;
const run = { type: 'string', positional: true, required: true, help: 'Run id' } as const;
const force = { type: 'boolean', help: 'Fire even if disabled, paused or in quiet hours' } as const;
const listen = {
  type: 'string',
  default: '127.0.0.1:8787',
  placeholder: 'HOST:PORT',
  help: 'Address for webhooks; port 0 picks a free one',
} as const;

const reads = { effect: 'read', toolset: 'triggers', local: true } as const;

export const commands = [
  defineCommand({
    path: ['trigger', 'init'],
    summary: 'Write a trigger file to start from',
    examples: ['trigger init', 'trigger init --config ./triggers.yaml'],
    effect: 'write',
    peopleOnly: true,
    toolset: false,
    local: true,
    input: { config: { ...config, path: 'write' } },
    load: async () => (await import('./setup.ts')).init,
  }),
  defineCommand({
    path: ['trigger', 'validate'],
    aliases: ['lint'],
    summary: 'Check the trigger file',
    details: 'Exits 1 if it has errors. A variable or folder that is missing here is a warning.',
    examples: ['trigger validate', 'trigger validate --config ./triggers.yaml'],
    ...reads,
    input: { config: { type: 'string', path: 'read', placeholder: 'FILE', help: config.help } },
    load: async () => (await import('./setup.ts')).validate,
  }),
  defineCommand({
    path: ['trigger', 'list'],
    aliases: ['ls'],
    summary: 'List the sources, with their state and next fire time',
    examples: ['trigger list'],
    ...reads,
    input: { config },
    load: async () => (await import('./inspect.ts')).list,
  }),
  defineCommand({
    path: ['trigger', 'next'],
    summary: "Show a schedule's next fire times",
    examples: ['trigger next nightly', 'trigger next nightly --from 2027-03-13T00:00:00Z --count 2'],
    ...reads,
    input: {
      id: { ...id, required: true },
      from: { type: 'string', placeholder: 'TIME', help: 'Start after this date or time (default: now)' },
      count: { type: 'integer', min: 1, default: 5, placeholder: 'N', help: 'How many to show' },
      config,
    },
    load: async () => (await import('./inspect.ts')).next,
  }),
  defineCommand({
    path: ['trigger', 'run'],
    summary: 'Fire one source now, or whatever has become due',
    details:
      'Without an id it prints nothing unless something happens, so one crontab line can stand in for a daemon. ' +
      'Exits 1 if a run fails or times out, and 4 if the named source is skipped.',
    examples: ['trigger run', 'trigger run tests', `trigger run ci --payload '{"ref":"main"}'`],
    effect: 'write',
    toolset: 'triggers',
    input: {
      id,
      payload: { type: 'json', help: 'The event to fire with' },
      force,
      config: runnableConfig,
    },
    load: async () => (await import('./run.ts')).run,
  }),
  defineCommand({
    path: ['trigger', 'serve'],
    summary: 'Run every source until stopped',
    details:
      'Reloads the trigger file when it changes. On SIGTERM or Ctrl-C it lets runs in progress end, ' +
      'and leaves queued ones for the next start. -v logs each run.',
    examples: ['trigger serve', 'trigger serve --listen 0.0.0.0:8787', 'trigger serve --console'],
    effect: 'write',
    toolset: false,
    live: true,
    input: {
      listen,
      drainTimeout: { type: 'duration', default: '1m', help: 'Time that runs have to end when stopping' },
      console: { type: 'boolean', peopleOnly: true, help: 'Also serve the web console, on loopback' },
      consolePort: { type: 'integer', peopleOnly: true, placeholder: 'PORT', help: "The console's port" },
      config: runnableConfig,
    },
    load: async () => (await import('./serve.ts')).serve,
  }),
  defineCommand({
    path: ['trigger', 'status'],
    summary: 'Say whether every source is healthy',
    details: "Exits 1 if a source's last run failed, or if a slot is more than 90 seconds overdue.",
    examples: ['trigger status'],
    ...reads,
    input: { config },
    load: async () => (await import('./inspect.ts')).status,
  }),
  defineCommand({
    path: ['trigger', 'history'],
    summary: 'List runs, newest first',
    examples: ['trigger history', 'trigger history tests --status failed,interrupted --since 7d'],
    ...reads,
    input: {
      id: { ...id, mcp: false },
      source: { type: 'string', complete: 'trigger', placeholder: 'ID', help: 'Only runs of this source' },
      status: {
        type: 'list',
        commas: true,
        choices: ['queued', 'running', 'succeeded', 'failed', 'interrupted', 'skipped', 'deduped'],
        help: 'Only runs with these statuses',
      },
      since: { type: 'string', placeholder: 'TIME', help: 'Only runs since this age or date' },
      limit: { type: 'integer', min: 1, placeholder: 'N', help: 'Stop after this many (default: 50)' },
      all: { type: 'boolean', help: 'Every run that the ledger holds' },
      config,
    },
    load: async () => (await import('./inspect.ts')).history,
  }),
  defineCommand({
    path: ['trigger', 'show'],
    aliases: ['get'],
    summary: 'Show one run, with its payload and output',
    examples: ['trigger show 42-9f3ac21'],
    ...reads,
    input: { run, config },
    load: async () => (await import('./inspect.ts')).show,
  }),
  defineCommand({
    path: ['trigger', 'retry'],
    summary: 'Fire a failed, interrupted, skipped or deduped run again, with its payload',
    examples: ['trigger retry 42-9f3ac21'],
    effect: 'write',
    toolset: 'triggers',
    input: {
      run,
      force: { ...force, help: 'Also if it succeeded, or its source is disabled, paused or quiet' },
      config: runnableConfig,
    },
    load: async () => (await import('./run.ts')).retry,
  }),
  defineCommand({
    path: ['trigger', 'pause'],
    summary: 'Pause one source, or all',
    details: 'New events are recorded as skipped, queued runs wait, and runs in progress go on.',
    examples: ['trigger pause', 'trigger pause nightly'],
    ...reads,
    effect: 'write',
    input: { id, config },
    load: async () => (await import('./pause.ts')).pause,
  }),
  defineCommand({
    path: ['trigger', 'resume'],
    summary: 'Resume one source, or all',
    examples: ['trigger resume', 'trigger resume nightly'],
    ...reads,
    effect: 'write',
    input: { id, config },
    load: async () => (await import('./pause.ts')).resume,
  }),
  defineCommand({
    path: ['trigger', 'export'],
    summary: 'Print a crontab line, systemd unit or Kubernetes manifest that runs the triggers',
    examples: ['trigger export --to crontab', 'trigger export --to kubernetes --image example/n8nctl:1'],
    ...reads,
    toolset: false,
    input: {
      to: {
        type: 'string',
        required: true,
        choices: ['crontab', 'systemd', 'kubernetes'],
        help: 'What to print',
      },
      listen,
      image: { type: 'string', default: 'n8nctl:latest', help: 'For Kubernetes, an image that holds n8nctl' },
      config,
    },
    load: async () => (await import('./setup.ts')).exportTo,
  }),
];

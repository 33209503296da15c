// Fields that mean the same thing in every command that has them.

export const outputFormats = ['table', 'json', 'jsonl', 'yaml', 'csv', 'id'] as const;

export const globalFields = {
  instance: {
    type: 'string',
    short: 'i',
    placeholder: 'ALIAS',
    complete: 'instance',
    help: 'Instance to use',
  },
  output: { type: 'string', short: 'o', placeholder: 'FORMAT', help: outputFormats.join(', ') },
  jq: { type: 'string', placeholder: 'FILTER', help: 'Filter the JSON result with jq' },
  columns: { type: 'list', commas: true, placeholder: 'A,B', help: 'Show only these fields' },
  dryRun: { type: 'boolean', help: 'Show what would change, and change nothing' },
  yes: { type: 'boolean', short: 'y', help: 'Do not ask before a destructive step' },
  timeout: { type: 'duration', min: 1, help: 'Time allowed for each request (default: 30s)' },
  quiet: { type: 'boolean', short: 'q', help: 'Print no notes or progress' },
  verbose: { type: 'boolean', short: 'v', help: 'Log each request' },
  color: { type: 'boolean', default: true, help: 'Use no colour' },
  help: { type: 'boolean', short: 'h', help: 'Show help' },
} as const;

export const bodyFields = {
  file: {
    type: 'string',
    short: 'f',
    path: 'read',
    help: 'Read the body from a JSON or YAML file; - is stdin',
  },
  data: { type: 'json', short: 'd', help: 'The body as JSON' },
  set: { type: 'list', placeholder: 'KEY=VALUE', help: 'Set one field of the body; dots nest' },
} as const;

export const limitField = {
  type: 'integer',
  min: 1,
  placeholder: 'N',
  help: 'Stop after this many',
} as const;

export const workflowArgument = {
  type: 'string',
  positional: true,
  required: true,
  complete: 'workflow',
  help: 'Workflow id or exact name',
} as const;

export const waitFields = {
  waitTimeout: { type: 'duration', default: '5m', help: 'Give up waiting after this long' },
  interval: { type: 'duration', help: 'Pause between checks (default: from 20ms up to 500ms)' },
} as const;

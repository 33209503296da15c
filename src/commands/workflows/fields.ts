import { bodyFields } from '../kit/fields.ts';

export const validateField = {
  type: 'boolean',
  default: true,
  help: 'Skip validation, whose errors block publishing',
} as const;

export const documentFields = {
  file: { ...bodyFields.file, help: 'JSON or YAML file of the workflow; - is stdin' },
  data: { ...bodyFields.data, help: 'The workflow as JSON' },
  set: { ...bodyFields.set, mcp: false, help: 'Set one field, such as settings.timezone=UTC' },
  name: { type: 'string', help: 'Name of the workflow' },
} as const;

/** For every command that saves over a stored workflow. */
export const saveFields = {
  publish: { type: 'boolean', help: 'Make it live' },
  validate: validateField,
  allowLoss: {
    type: 'boolean',
    raises: 'destructive',
    help: "Drop stored keys that n8n's API cannot write back",
  },
} as const;

export const tagFilterField = {
  type: 'list',
  commas: true,
  alias: 'tags',
  complete: 'tag',
  help: 'Only those with all these tags',
} as const;

export const selectionFields = {
  workflow: { type: 'list', positional: true, complete: 'workflow', help: 'Workflow ids or exact names' },
  tag: { ...tagFilterField, help: 'Every workflow with all these tags' },
} as const;

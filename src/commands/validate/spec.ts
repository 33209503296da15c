import { defineCommand, type Noun } from '../../core/command.ts';
import { limitField } from '../kit/fields.ts';

export const nouns: Noun[] = [
  { name: 'nodes', aliases: ['node'], summary: 'Look up node types and their parameters, offline' },
  { name: 'templates', aliases: ['template'], summary: 'Start from a working workflow' },
];

const paths = {
  type: 'list',
  positional: true,
  placeholder: 'PATH',
  path: 'read',
  help: 'Workflow files or folders; - is stdin',
} as const;

const disable = { type: 'list', commas: true, placeholder: 'RULE', help: 'Switch these rules off' } as const;

export const commands = [
  defineCommand({
    path: ['workflows', 'validate'],
    aliases: ['lint'],
    summary: 'Check workflows offline for what n8n would refuse or get wrong',
    details:
      'An error means that n8n would refuse the workflow or fail while running it, and gives exit code 1. ' +
      'Expressions and code are parsed, never run. -o sarif and -o github are for CI.',
    examples: [
      'workflows validate flow.json',
      'workflows validate workflows/ --strict --disable unreachable -o github',
      'workflows validate --remote',
    ],
    effect: 'read',
    toolset: 'core',
    formats: ['sarif', 'github'],
    input: {
      paths: {
        ...paths,
        help: 'Workflow files or folders; - is stdin. With --remote, workflow ids or names',
      },
      data: { type: 'json', short: 'd', help: 'The workflow itself, as JSON' },
      remote: { type: 'boolean', help: "Check the drafts of the instance's workflows" },
      strict: { type: 'boolean', mcp: false, help: 'Fail on warnings too' },
      disable: { ...disable, mcp: false },
    },
    load: async () => (await import('./validate.ts')).validate,
  }),
  defineCommand({
    path: ['workflows', 'fix'],
    summary: 'Repair the faults in workflow files that have one safe answer',
    details: 'Shows a diff. With --write it saves the files, and changes nothing else in them.',
    examples: ['workflows fix flow.json', 'workflows fix workflows/ --write'],
    effect: 'read',
    toolset: 'gitops',
    local: true,
    input: {
      paths: { ...paths, required: true },
      write: { type: 'boolean', help: 'Save the repairs; for stdin, print the repaired workflow' },
      disable,
    },
    load: async () => (await import('./fix.ts')).fix,
  }),
  defineCommand({
    path: ['workflows', 'outdated'],
    summary: 'List nodes that are on an old version, deprecated, or removed in n8n 2',
    details: "Reads the instance's workflows, unless files are named.",
    examples: ['workflows outdated', 'workflows outdated workflows/ --breaking'],
    effect: 'read',
    toolset: 'gitops',
    input: {
      paths,
      remote: { type: 'boolean', help: 'Take each PATH as the id or name of a workflow on the instance' },
      breaking: { type: 'boolean', help: 'Only nodes that stop working in n8n 2' },
    },
    load: async () => (await import('./outdated.ts')).outdated,
  }),
  defineCommand({
    path: ['nodes', 'search'],
    summary: 'Find node types by name, purpose or operation',
    examples: ['nodes search slack', 'nodes search send email --limit 5'],
    effect: 'read',
    toolset: 'core',
    local: true,
    input: {
      query: { type: 'list', positional: true, help: 'Words to look for; none lists every type' },
      limit: limitField,
    },
    load: async () => (await import('./nodes.ts')).search,
  }),
  defineCommand({
    path: ['nodes', 'show'],
    aliases: ['get'],
    summary: "Show a node type's parameters, ports and credentials",
    details:
      'Each parameter is a line: its path, * if it is required, its values, = its default, and when it applies.',
    examples: ['nodes show httpRequest', 'nodes show slack --resource message --operation post'],
    effect: 'read',
    toolset: 'core',
    local: true,
    input: {
      type: {
        type: 'string',
        positional: true,
        required: true,
        help: 'Node type; the package may be left out',
      },
      typeVersion: {
        type: 'string',
        placeholder: 'N',
        help: 'Version of the node (default: the current one)',
      },
      resource: { type: 'string', help: 'Resource to show parameters for' },
      operation: { type: 'string', help: 'Operation to show parameters for' },
      parameter: { type: 'string', placeholder: 'NAME', help: 'Show one parameter in full' },
    },
    load: async () => (await import('./nodes.ts')).show,
  }),
  defineCommand({
    path: ['nodes', 'update'],
    summary: 'Teach the validator the nodes of your own n8n or community packages',
    details:
      "n8n's own packages are only read. A community package is loaded as n8n loads it, which runs its code.",
    examples: [
      'nodes update --from /usr/local/lib/node_modules/n8n --from ~/.n8n/nodes',
      'nodes update --reset',
    ],
    effect: 'write',
    toolset: false,
    local: true,
    input: {
      from: {
        type: 'list',
        placeholder: 'DIR',
        path: 'read',
        help: 'Folder of n8n, or of packages with nodes',
      },
      reset: { type: 'boolean', help: 'Forget what earlier updates added' },
    },
    load: async () => (await import('./update-nodes.ts')).update,
  }),
  defineCommand({
    path: ['templates', 'list'],
    aliases: ['ls'],
    summary: 'List the built-in workflow templates',
    examples: ['templates list'],
    effect: 'read',
    toolset: 'core',
    local: true,
    input: {},
    load: async () => (await import('./templates.ts')).list,
  }),
  defineCommand({
    path: ['templates', 'get'],
    aliases: ['show'],
    summary: 'Print a template as workflow JSON',
    examples: ['templates get lead-capture'],
    effect: 'read',
    toolset: 'core',
    local: true,
    input: {
      name: {
        type: 'string',
        positional: true,
        required: true,
        complete: 'template',
        help: 'Name of the template',
      },
    },
    load: async () => (await import('./templates.ts')).get,
  }),
  defineCommand({
    path: ['guide'],
    summary: 'Print a short reference to workflow JSON and its pitfalls',
    examples: ['guide'],
    effect: 'read',
    toolset: 'core',
    local: true,
    input: {},
    load: async () => (await import('./templates.ts')).guide,
  }),
];

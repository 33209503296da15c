import { defineCommand, type Noun } from '../../../core/command.ts';
import { projectField } from './resource.ts';

export const nouns: Noun[] = [
  { name: 'packages', aliases: ['package'], summary: "Export and import n8n's own .n8np archives" },
  { name: 'source-control', summary: "Drive n8n's own Git integration (licensed)" },
];

const packages = () => import('../packages.ts');
const sourceControl = () => import('../source-control.ts');

const options = {
  type: 'list',
  placeholder: 'OPTION=VALUE',
  help: "Any other option of n8n's, by its name in the API",
} as const;

export const commands = [
  defineCommand({
    path: ['packages', 'export'],
    summary: 'Write workflows, folders or projects to a package',
    details: 'A package holds no secrets and no rows. Sub-workflows are included.',
    examples: [
      'packages export "Order intake" --out orders.n8np',
      'packages export --project Finance --out finance.n8np --set workflowVersionPolicy=prefer-published',
    ],
    effect: 'read',
    toolset: 'gitops',
    input: {
      workflows: {
        type: 'list',
        positional: true,
        complete: 'workflow',
        help: 'Workflow ids or exact names',
      },
      folder: { type: 'list', help: 'Id or path of a folder' },
      project: { type: 'list', help: 'Id or exact name of a project' },
      out: { type: 'string', required: true, path: 'write', placeholder: 'FILE', help: 'Where to write it' },
      overwrite: {
        type: 'boolean',
        alias: 'force',
        raises: 'destructive',
        help: 'Replace the file if it exists',
      },
      set: options,
    },
    load: async () => (await packages()).exportPackage,
  }),
  defineCommand({
    path: ['packages', 'import'],
    summary: 'Import a package',
    details:
      'New workflows arrive unpublished, by default in your personal project. n8n publishes the new version of a published workflow at once, so ' +
      'updating one needs --publish. Workflows are saved locally before they are updated or removed.',
    examples: [
      'packages import --file orders.n8np',
      'packages import --file orders.n8np --on-conflict new-version --publish',
    ],
    effect: 'write',
    toolset: 'gitops',
    input: {
      file: { type: 'string', short: 'f', required: true, path: 'read', help: 'The package; - is stdin' },
      project: projectField,
      folder: { type: 'string', help: 'Id or path of the folder to import into' },
      onConflict: {
        type: 'string',
        choices: ['fail', 'skip', 'new-version'],
        default: 'fail',
        help: 'What to do with a workflow that is already there',
      },
      publish: { type: 'boolean', help: 'Publish and unpublish workflows as they were at the source' },
      overwrite: {
        type: 'boolean',
        raises: 'destructive',
        help: 'Allow --set options that overwrite or delete',
      },
      set: options,
    },
    load: async () => (await packages()).importPackage,
  }),
  defineCommand({
    path: ['source-control', 'status'],
    summary: 'List what a push or a pull would change',
    examples: ['source-control status', 'source-control status --direction pull'],
    effect: 'read',
    toolset: 'gitops',
    fleet: true,
    input: {
      direction: { type: 'string', choices: ['push', 'pull'], default: 'push', help: 'Which of the two' },
    },
    load: async () => (await sourceControl()).status,
  }),
  defineCommand({
    path: ['source-control', 'pull'],
    summary: 'Bring the connected branch into the instance',
    details:
      'n8n refuses a pull that changes what exists unless it is forced; workflows are then first saved locally. ' +
      'n8n 1.x makes such changes live at once, so there --force needs --publish.',
    examples: ['source-control pull', 'source-control pull --force --publish'],
    effect: 'write',
    toolset: 'gitops',
    input: {
      force: { type: 'boolean', raises: 'destructive', help: "Discard the instance's own changes" },
      publish: { type: 'boolean', help: 'Publish the new versions of the workflows that are published' },
    },
    load: async () => (await sourceControl()).pull,
  }),
  defineCommand({
    path: ['source-control', 'push'],
    summary: "Commit the instance's changes to the connected branch",
    examples: [
      'source-control push "Order intake" -m "Retry the price lookup"',
      'source-control push --all -m Nightly',
    ],
    effect: 'write',
    toolset: 'gitops',
    input: {
      items: { type: 'list', positional: true, help: 'Ids or exact names from `source-control status`' },
      all: { type: 'boolean', help: 'Every pending change' },
      message: { type: 'string', short: 'm', required: true, help: 'The commit message' },
      force: { type: 'boolean', raises: 'destructive', help: 'Overwrite conflicting changes on the branch' },
    },
    load: async () => (await sourceControl()).push,
  }),
];

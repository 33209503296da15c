import { defineCommand, type Noun } from '../../core/command.ts';
import { bodyFields, limitField, waitFields, workflowArgument } from '../kit/fields.ts';
import { edit } from './edit-spec.ts';
import { documentFields, saveFields, selectionFields, tagFilterField, validateField } from './fields.ts';

export const nouns: Noun[] = [
  {
    name: 'workflows',
    aliases: ['workflow', 'wf'],
    summary: 'Validate, deploy, run, promote and undo workflows',
  },
];

const project = { type: 'string', help: 'Project id or name' } as const;

export const commands = [
  defineCommand({
    path: ['workflows', 'list'],
    aliases: ['ls'],
    summary: 'List workflows',
    examples: ['workflows list', 'workflows list --active --tag billing', `workflows list --jq '.[].name'`],
    effect: 'read',
    toolset: 'core',
    fleet: true,
    input: {
      active: { type: 'boolean', help: 'Only published ones' },
      inactive: { type: 'boolean', help: 'Only unpublished ones' },
      name: { type: 'string', placeholder: 'TEXT', help: 'Only those whose name contains this' },
      tag: tagFilterField,
      project,
      limit: limitField,
    },
    load: () => import('./list.ts'),
  }),
  defineCommand({
    path: ['workflows', 'create'],
    summary: 'Create a workflow from a file or a template',
    details:
      'Takes `workflows get` output, an editor export, copied nodes or a gallery download, as JSON or YAML. ' +
      'Any key that the server cannot store is named. Nothing goes live without --publish.',
    examples: [
      'workflows create --file lead.json --publish',
      'workflows create --template lead-capture --name "Leads from the site"',
    ],
    effect: 'write',
    toolset: 'core',
    input: {
      ...documentFields,
      template: { type: 'string', placeholder: 'NAME', complete: 'template', help: 'Start from a template' },
      tag: { type: 'list', commas: true, alias: 'tags', complete: 'tag', help: 'Tags to add' },
      project,
      publish: saveFields.publish,
      validate: validateField,
    },
    load: () => import('./create.ts'),
  }),
  defineCommand({
    path: ['workflows', 'run'],
    summary: 'Run a workflow through its webhook, and report that very execution',
    details:
      'Calls the webhook once, finds the execution that this call started, and waits for it. ' +
      'Exits 0 if it succeeded, 1 if it failed, and 7 if that cannot be known, the wait timed out, ' +
      'or the version that ran is no longer the published one.',
    examples: [
      `workflows run "Lead capture" --data '{"name":"Ada","email":"ada@example.com"}'`,
      'workflows run "Nightly sync" --draft',
      'workflows run orders --param id=7 --query full=1 --header-env X-Token=ORDERS_TOKEN',
    ],
    effect: 'write',
    toolset: 'core',
    input: {
      workflow: workflowArgument,
      ...bodyFields,
      query: { type: 'list', placeholder: 'NAME=VALUE', help: 'Query parameter' },
      header: { type: 'list', short: 'H', placeholder: '"NAME: VALUE"', help: 'Request header' },
      headerEnv: {
        type: 'list',
        placeholder: 'NAME=VARIABLE',
        mcp: false,
        help: "Header with a variable's value",
      },
      method: {
        type: 'string',
        short: 'X',
        choices: ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD'],
        help: 'HTTP method, where the webhook takes several',
      },
      param: { type: 'list', placeholder: 'NAME=VALUE', help: 'Value for a :name in the path' },
      node: { type: 'string', placeholder: 'NAME', help: 'Trigger to start from, where there are several' },
      draft: { type: 'boolean', help: 'Run the draft, with any trigger, in a temporary copy' },
      test: { type: 'boolean', mcp: false, help: 'Call the test URL, on which the editor must be listening' },
      instanceHeaders: {
        type: 'boolean',
        mcp: false,
        help: "Send the instance's extra headers, which n8n will store",
      },
      wait: { type: 'boolean', default: true, help: 'Return as soon as the execution is known' },
      ...waitFields,
    },
    load: () => import('./run.ts'),
  }),
  defineCommand({
    path: ['workflows', 'get'],
    aliases: ['show'],
    summary: 'Show a workflow',
    details: 'On a terminal this is a summary; into a pipe or a file it is the whole workflow as JSON.',
    examples: ['workflows get "Lead capture"', 'workflows get "Lead capture" --live -o yaml'],
    effect: 'read',
    toolset: 'core',
    input: {
      workflow: workflowArgument,
      live: { type: 'boolean', help: 'The published version, not the draft' },
    },
    load: () => import('./get.ts'),
  }),
  defineCommand({
    path: ['workflows', 'update'],
    summary: "Replace a workflow's nodes and connections, and change its name or settings",
    details:
      'A published workflow gets a draft; a change that would go live anyway needs --publish. ' +
      'Settings and tags that the file leaves out stay, and the workflow is saved locally first. ' +
      'A copy from `workflows get` is refused if the workflow has been edited since.',
    examples: [
      'workflows update "Lead capture" --file lead.json --publish',
      'workflows update "Lead capture" --set settings.timezone=Europe/Berlin --publish',
    ],
    effect: 'write',
    toolset: 'core',
    input: {
      workflow: workflowArgument,
      ...documentFields,
      ...saveFields,
      force: { type: 'boolean', help: 'Overwrite edits made since the copy was fetched' },
    },
    load: () => import('./update.ts'),
  }),
  edit,
  defineCommand({
    path: ['workflows', 'publish'],
    aliases: ['activate'],
    summary: 'Make drafts live',
    details: 'Returns once n8n has started the triggers. If it fails, the old version stays live.',
    examples: ['workflows publish "Lead capture"', 'workflows publish --tag billing'],
    effect: 'write',
    toolset: 'core',
    input: {
      ...selectionFields,
      versionId: {
        type: 'string',
        placeholder: 'ID',
        help: 'Publish this earlier version, and keep the draft',
      },
      validate: validateField,
    },
    load: async () => (await import('./release.ts')).publish,
  }),
  defineCommand({
    path: ['workflows', 'unpublish'],
    aliases: ['deactivate'],
    summary: 'Take workflows out of production',
    examples: ['workflows unpublish "Lead capture"'],
    effect: 'write',
    toolset: 'core',
    input: selectionFields,
    load: async () => (await import('./release.ts')).unpublish,
  }),
  defineCommand({
    path: ['workflows', 'archive'],
    summary: 'Unpublish workflows and put them away',
    examples: ['workflows archive "Old import"'],
    effect: 'write',
    toolset: 'admin',
    input: selectionFields,
    load: async () => (await import('./release.ts')).archive,
  }),
  defineCommand({
    path: ['workflows', 'unarchive'],
    summary: 'Bring archived workflows back, unpublished',
    examples: ['workflows unarchive "Old import"'],
    effect: 'write',
    toolset: 'admin',
    input: selectionFields,
    load: async () => (await import('./release.ts')).unarchive,
  }),
  defineCommand({
    path: ['workflows', 'clone'],
    summary: 'Copy a workflow with its tags, unpublished and with new webhook ids',
    examples: ['workflows clone "Lead capture" --name "Lead capture v2"'],
    effect: 'write',
    toolset: 'gitops',
    input: {
      workflow: workflowArgument,
      name: { type: 'string', help: 'Name of the copy (default: "NAME copy")' },
    },
    load: () => import('./clone.ts'),
  }),
  defineCommand({
    path: ['workflows', 'tags'],
    summary: "Show or change a workflow's tags",
    details: 'Tags are given by name or id. A name that no tag has yet is created.',
    examples: ['workflows tags "Lead capture"', 'workflows tags "Lead capture" --set sales,web'],
    effect: 'read',
    toolset: 'core',
    input: {
      workflow: workflowArgument,
      set: {
        type: 'list',
        placeholder: 'A,B',
        raises: 'write',
        complete: 'tag',
        help: 'Replace all; empty clears',
      },
      add: { type: 'list', placeholder: 'A,B', raises: 'write', complete: 'tag', help: 'Add these' },
      remove: { type: 'list', placeholder: 'A,B', raises: 'write', complete: 'tag', help: 'Take these off' },
    },
    load: () => import('./tags.ts'),
  }),
  defineCommand({
    path: ['workflows', 'delete'],
    aliases: ['rm'],
    summary: 'Delete a workflow and its executions',
    details: 'It is saved locally and unpublished first. Refused while other workflows call it.',
    examples: ['workflows delete "Old import" --yes'],
    effect: 'destructive',
    toolset: 'core',
    input: {
      workflow: workflowArgument,
      force: { type: 'boolean', help: 'Delete it although others call it' },
    },
    load: () => import('./delete.ts'),
  }),
];

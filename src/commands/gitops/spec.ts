import { defineCommand } from '../../core/command.ts';
import { workflowArgument } from '../kit/fields.ts';
import { saveFields, selectionFields } from '../workflows/fields.ts';

const formats = ['json', 'yaml'] as const;
const sideFiles = { type: 'boolean', help: 'Keep code and SQL in files of their own' } as const;
const otherInstance = { type: 'string', placeholder: 'ALIAS', complete: 'instance' } as const;

const planFields = {
  publish: { type: 'boolean', help: 'Make the result live, callees first' },
  map: {
    type: 'list',
    placeholder: 'FROM=TO',
    help: 'Match a credential, table or workflow to this id or name on the target, from now on',
  },
  project: { type: 'string', help: 'Project id or name for what is created' },
  allowLoss: saveFields.allowLoss,
} as const;

export const commands = [
  defineCommand({
    path: ['workflows', 'pull'],
    summary: 'Write workflows into a folder, one stable file each',
    details:
      'Takes every workflow that is not archived, unless some are named. Commit the files together with n8nctl.lock. ' +
      'A file that you have edited stays; if the workflow has changed on the server too, that is a conflict.',
    examples: [
      'workflows pull --dir flows',
      'workflows pull --dir flows --tag billing --format yaml --side-files',
    ],
    effect: 'read',
    toolset: 'gitops',
    input: {
      ...selectionFields,
      dir: { type: 'string', required: true, path: 'write', help: 'Folder for the files' },
      format: { type: 'string', choices: formats, help: "File format (default: the folder's, or json)" },
      sideFiles,
      force: { type: 'boolean', raises: 'destructive', help: 'Overwrite local edits' },
      prune: { type: 'boolean', raises: 'destructive', help: 'Remove the files of workflows that are gone' },
    },
    load: () => import('./pull.ts'),
  }),
  defineCommand({
    path: ['workflows', 'convert'],
    summary: 'Convert workflow files between JSON and YAML, with or without side files',
    details: 'A folder is converted in place. A single file is printed, or written to --out.',
    examples: [
      'workflows convert flows --to yaml --side-files',
      'workflows convert lead.yaml --to json --out lead.json',
    ],
    effect: 'read',
    toolset: 'gitops',
    local: true,
    input: {
      path: {
        type: 'string',
        positional: true,
        required: true,
        path: 'write',
        help: 'A workflow file, or a folder of them',
      },
      to: { type: 'string', choices: formats, alias: 'format', help: 'The new format' },
      sideFiles,
      inline: { type: 'boolean', help: 'Put side files back into the workflow' },
      out: { type: 'string', placeholder: 'FILE', path: 'write', help: 'Where a single file goes' },
      force: { type: 'boolean', raises: 'destructive', help: 'Overwrite --out, or drop YAML comments' },
    },
    load: () => import('./convert.ts'),
  }),
  defineCommand({
    path: ['workflows', 'diff'],
    summary: 'Compare workflows by node and parameter',
    details:
      'With a workflow alone: what publishing its draft would change. With --file or --dir: what applying would ' +
      'change. With --to: what the other instance lacks. Ids that differ between instances, and moved nodes, are no change.',
    examples: [
      'workflows diff "Lead capture"',
      'workflows diff --dir flows --exit-code',
      'workflows diff order-intake --to prod --live',
      'workflows diff order-intake --from-version 6f1c0a52-93d7-4c1e-8a55-0d2b7e4f9a10 --to-version live',
    ],
    effect: 'read',
    toolset: 'gitops',
    input: {
      workflow: selectionFields.workflow,
      file: { type: 'string', short: 'f', path: 'read', help: 'Compare this file with the instance' },
      dir: { type: 'string', path: 'read', help: 'Compare this folder with the instance' },
      to: { ...otherInstance, help: 'Compare with this other instance' },
      live: { type: 'boolean', help: "Use an instance's published version, where there is one" },
      fromVersion: {
        type: 'string',
        placeholder: 'VERSION',
        help: 'A version id, live or draft (default: live)',
      },
      toVersion: {
        type: 'string',
        placeholder: 'VERSION',
        help: 'A version id, live or draft (default: draft)',
      },
      exitCode: { type: 'boolean', mcp: false, help: 'Exit 1 if anything differs' },
    },
    load: () => import('./diff.ts'),
  }),
  defineCommand({
    path: ['workflows', 'apply'],
    summary: 'Make an instance match a folder of workflow files',
    details:
      'Validates, shows the plan, then writes only what has changed, callees first, with every reference remapped. ' +
      'A workflow that was changed on the server since it was pulled is a conflict. If it is interrupted, run it again.',
    examples: [
      'workflows apply --dir flows --dry-run',
      'workflows apply --dir flows -i prod --publish --prune --yes',
    ],
    effect: 'write',
    toolset: 'gitops',
    input: {
      dir: { type: 'string', required: true, path: 'write', help: 'Folder of workflow files' },
      ...planFields,
      validate: saveFields.validate,
      force: { type: 'boolean', help: 'Overwrite changes made on the server' },
      prune: {
        type: 'boolean',
        raises: 'destructive',
        help: "Delete this folder's workflows whose files are gone",
      },
      pruneTag: {
        type: 'string',
        placeholder: 'TAG',
        complete: 'tag',
        raises: 'destructive',
        help: 'Also delete every workflow with this tag that has no file',
      },
      pruneAll: {
        type: 'boolean',
        raises: 'destructive',
        help: 'Also delete every other workflow that is not archived',
      },
    },
    load: () => import('./apply.ts'),
  }),
  defineCommand({
    path: ['workflows', 'sync'],
    aliases: ['promote'],
    summary: 'Promote workflows, with all that they call, to another instance',
    details:
      'Takes the live version, or the draft where none is published. Credentials, tables and workflows are matched ' +
      'by the saved map, then by name and type. One that is missing or ambiguous blocks --publish.',
    examples: [
      'workflows sync order-intake --to prod --publish',
      'workflows sync order-intake -i staging --to prod --map "Stripe test=Stripe live" --dry-run',
    ],
    effect: 'write',
    toolset: 'gitops',
    input: {
      ...selectionFields,
      to: { ...otherInstance, required: true, help: 'The instance to write to' },
      draft: { type: 'boolean', help: 'Promote drafts, not live versions' },
      ...planFields,
      validate: saveFields.validate,
      force: { type: 'boolean', help: 'Overwrite changes made on the target since the last sync' },
    },
    load: () => import('./sync.ts'),
  }),
  defineCommand({
    path: ['workflows', 'undo'],
    summary: 'Return a workflow to the snapshot taken before the last change by n8nctl',
    details:
      'Each further undo goes one change back. A deleted workflow is created again, with a new id. ' +
      'What production runs changes only with --publish.',
    examples: [
      'workflows undo "Lead capture" --publish',
      'workflows undo order-price --repoint',
      'workflows undo order-price --list',
    ],
    effect: 'write',
    toolset: 'gitops',
    input: {
      workflow: workflowArgument,
      publish: { type: 'boolean', help: 'Also bring back the live version and the publish state' },
      repoint: { type: 'boolean', help: 'After a delete, point its callers at the new id' },
      list: { type: 'boolean', help: 'Only list the snapshots' },
      snapshot: { type: 'string', placeholder: 'ID', help: 'Return to this snapshot' },
      allowLoss: saveFields.allowLoss,
    },
    load: () => import('./undo.ts'),
  }),
  defineCommand({
    path: ['backup'],
    summary: 'Save workflows, tags, variables, data tables and the list of credentials',
    details:
      'Replaces the backup in the folder only once the new one is whole. ' +
      'n8n gives out no secrets of credentials; whatever else it withholds is recorded in the manifest.',
    examples: ['backup --out backups/prod -i prod'],
    effect: 'read',
    toolset: 'gitops',
    input: {
      out: {
        type: 'string',
        placeholder: 'DIR',
        required: true,
        path: 'write',
        help: 'Folder for the backup',
      },
    },
    load: () => import('./backup.ts'),
  }),
  defineCommand({
    path: ['restore'],
    summary: 'Restore a backup, or the output of `n8n export:workflow`',
    details:
      'Checks every checksum first, remaps every reference, and deletes nothing. ' +
      'Live versions and the publish state come back only with --publish.',
    examples: [
      'restore --in backups/prod --dry-run',
      'restore --in backups/prod --create-credentials',
      'restore --in export.json --publish',
    ],
    effect: 'write',
    toolset: 'gitops',
    input: {
      in: {
        type: 'string',
        placeholder: 'PATH',
        required: true,
        path: 'read',
        help: 'A backup folder, or an export file or folder',
      },
      ...planFields,
      createCredentials: {
        type: 'boolean',
        help: 'Create missing credentials empty, and bind the workflows to them',
      },
    },
    load: () => import('./restore.ts'),
  }),
];

import {
  defineResource,
  nameArgument,
  nameBodyFields,
  newNameField,
  projectField,
  projectFilter,
} from './resource.ts';

const folders = defineResource({
  name: 'folders',
  aliases: ['folder'],
  summary: 'Manage the folders of projects (licensed)',
  singular: 'folder',
  key: 'folder',
  sample: 'Billing/Reports',
  namedBy: 'path',
  toolset: 'admin',
});
const handlers = () => import('../folders.ts');

const project = projectFilter;
const parent = {
  type: 'string',
  placeholder: 'FOLDER',
  help: 'The folder to put it in; / is the top',
} as const;

export const nouns = [folders.noun];

export const commands = [
  folders.list({
    examples: ['folders list', 'folders list --project Finance'],
    input: { project },
    load: async () => (await handlers()).list,
  }),
  folders.get({ input: { project }, load: async () => (await handlers()).get }),
  folders.create({
    details: 'Without --project or --parent it goes into your personal project.',
    examples: ['folders create Billing --project Finance', 'folders create Reports --parent Billing'],
    input: { name: nameArgument, parent, project: projectField, ...nameBodyFields },
    load: async () => (await handlers()).create,
  }),
  folders.update({
    summary: 'Rename or move a folder',
    examples: ['folders update Billing/Reports --name Monthly --parent /'],
    input: { name: newNameField, parent, project, ...nameBodyFields },
    load: async () => (await handlers()).update,
  }),
  folders.delete({
    details: 'A folder that is not empty needs --move-to or --force.',
    examples: ['folders delete Billing/Reports --move-to Billing'],
    input: {
      project,
      moveTo: { ...parent, help: 'Move what it holds to this folder; / is the top' },
      force: {
        type: 'boolean',
        help: 'Let n8n unpublish and archive its workflows, and delete its subfolders',
      },
    },
    load: async () => (await handlers()).remove,
  }),
];

import { defineResource, nameArgument, nameBodyFields, newNameField } from './resource.ts';

const tags = defineResource({
  name: 'tags',
  aliases: ['tag'],
  summary: 'Manage the tags that workflows carry',
  singular: 'tag',
  key: 'tag',
  sample: 'billing',
  complete: 'tag',
  toolset: 'admin',
});
const handlers = () => import('../tags.ts');

export const nouns = [tags.noun];

export const commands = [
  tags.list({ toolset: 'core', input: {}, load: async () => (await handlers()).list }),
  tags.create({
    details: 'A name has 1 to 24 characters.',
    examples: ['tags create billing'],
    toolset: 'core',
    input: { name: nameArgument, ...nameBodyFields },
    load: async () => (await handlers()).create,
  }),
  tags.update({
    aliases: ['rename'],
    summary: 'Rename a tag',
    examples: ['tags update billing --name finance'],
    toolset: 'core',
    input: { name: newNameField, ...nameBodyFields },
    load: async () => (await handlers()).update,
  }),
  tags.delete({
    details: 'Its workflows lose the tag, and are otherwise left alone.',
    input: {},
    load: async () => (await handlers()).remove,
  }),
];

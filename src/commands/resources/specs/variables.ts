import { bodyFields } from '../../kit/fields.ts';
import { defineResource, projectField, projectFilter } from './resource.ts';

const variables = defineResource({
  name: 'variables',
  aliases: ['variable', 'var'],
  summary: 'Manage the values that workflows read as $vars (licensed)',
  singular: 'variable',
  key: 'variable',
  sample: 'REGION',
  namedBy: 'key',
  toolset: 'admin',
});
const handlers = () => import('../variables.ts');

const value = { type: 'string', positional: true, orFlag: true, help: 'Its value' } as const;
const project = projectFilter;

export const nouns = [variables.noun];

export const commands = [
  variables.list({ input: { project }, load: async () => (await handlers()).list }),
  variables.get({ input: { project }, load: async () => (await handlers()).get }),
  variables.create({
    details: 'Without --project the variable is global. For an empty value, pass --set value=.',
    examples: ['variables create REGION eu-west-1', 'variables create REGION us-east-1 --project Finance'],
    input: {
      key: { type: 'string', positional: true, orFlag: true, help: 'Its key' },
      value,
      project: projectField,
      ...bodyFields,
    },
    load: async () => (await handlers()).create,
  }),
  variables.update({
    examples: ['variables update REGION eu-central-1', 'variables update REGION --key AWS_REGION'],
    input: { value, key: { type: 'string', help: 'Its new key' }, project, ...bodyFields },
    load: async () => (await handlers()).update,
  }),
  variables.delete({ input: { project }, load: async () => (await handlers()).remove }),
];

import { bodyFields } from '../../kit/fields.ts';
import { defineResource, destinationField, nameArgument, newNameField, projectField } from './resource.ts';

const credentials = defineResource({
  name: 'credentials',
  aliases: ['credential', 'cred'],
  summary: 'Manage credentials, without ever printing their secrets',
  singular: 'credential',
  key: 'credential',
  sample: '"Shop API"',
  complete: 'credential',
  toolset: 'admin',
});
const handlers = () => import('../credentials.ts');

const type = { type: 'string', help: 'Credential type, such as httpHeaderAuth' } as const;

const secretFields = {
  file: bodyFields.file,
  data: { ...bodyFields.data, help: 'The body as JSON. Secrets belong in a file' },
  set: { ...bodyFields.set, mcp: false },
  secretEnv: {
    type: 'list',
    placeholder: 'FIELD=VARIABLE',
    mcp: false,
    help: 'Take a field of the data from an environment variable',
  },
  secretStdin: {
    type: 'string',
    placeholder: 'FIELD',
    mcp: false,
    help: 'Take a field of the data from stdin',
  },
} as const;

const sources =
  'The body is {"name", "type", "data"}, and its data is checked against the schema of the type. Give secrets ' +
  'with --file, --secret-env or --secret-stdin: in --data or --set they stay in shell history, and MCP refuses them.';

export const nouns = [credentials.noun];

export const commands = [
  credentials.list({
    examples: ['credentials list', 'credentials list --type postgres --all-instances'],
    toolset: 'core',
    input: { type },
    load: async () => (await handlers()).list,
  }),
  credentials.get({ input: {}, load: async () => (await handlers()).get }),
  credentials.other('schema', {
    summary: 'Show the fields of a credential type',
    effect: 'read',
    examples: ['credentials schema httpHeaderAuth'],
    toolset: 'core',
    input: { type: { ...type, positional: true, orFlag: true, required: true } },
    load: async () => (await handlers()).schema,
  }),
  credentials.onOne('usage', {
    summary: 'List the workflows that use a credential',
    effect: 'read',
    details: 'Looks at drafts, published versions and archived workflows.',
    fleet: true,
    input: {},
    load: async () => (await handlers()).usage,
  }),
  credentials.onOne('test', {
    summary: 'Let n8n try a credential against its service',
    effect: 'write',
    details: 'Exits 1 if the service rejects it, and 7 if n8n has no test for its type.',
    input: {},
    load: async () => (await handlers()).test,
  }),
  credentials.create({
    details: sources,
    examples: [
      'credentials create --file shop-api.json',
      'credentials create "Shop API" --type httpHeaderAuth --set data.name=X-Token --secret-env value=SHOP_TOKEN',
    ],
    toolset: 'core',
    input: { name: nameArgument, type, project: projectField, ...secretFields },
    load: async () => (await handlers()).create,
  }),
  credentials.update({
    details: `${sources} Fields that are not given keep their values.`,
    examples: [
      'credentials update "Shop API" --secret-stdin value',
      'credentials update "Shop API" --name "Old shop API"',
    ],
    input: {
      name: newNameField,
      ...secretFields,
      replace: { type: 'boolean', raises: 'destructive', help: 'Drop the fields that are not given' },
    },
    load: async () => (await handlers()).update,
  }),
  credentials.onOne('transfer', {
    summary: 'Move a credential to another project',
    effect: 'write',
    examples: ['credentials transfer "Shop API" --to Finance'],
    input: { to: destinationField },
    load: async () => (await handlers()).move,
  }),
  credentials.delete({
    details: 'n8n never gives secrets out, so this cannot be undone.',
    input: {},
    load: async () => (await handlers()).remove,
  }),
];

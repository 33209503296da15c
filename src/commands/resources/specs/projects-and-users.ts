import { bodyFields, limitField } from '../../kit/fields.ts';
import { defineResource, nameArgument, nameBodyFields, newNameField, projectFilter } from './resource.ts';

const projects = defineResource({
  name: 'projects',
  aliases: ['project'],
  summary: 'Manage projects and their members (licensed)',
  singular: 'project',
  key: 'project',
  sample: 'Finance',
  toolset: 'admin',
});
const users = defineResource({
  name: 'users',
  aliases: ['user'],
  summary: 'Invite and manage users',
  singular: 'user',
  key: 'user',
  sample: 'ops@example.com',
  namedBy: 'email address',
  toolset: 'admin',
});
const projectHandlers = () => import('../projects.ts');
const userHandlers = () => import('../users.ts');

const user = {
  type: 'string',
  positional: true,
  required: true,
  help: 'Id or email address of the user',
} as const;
const projectRole = {
  type: 'string',
  required: true,
  help: 'admin, editor, viewer, or the slug of a custom role',
} as const;
const globalRole = { type: 'string', help: 'member, admin, or the slug of another global role' } as const;
const force = {
  type: 'boolean',
  help: 'Also delete the workflows, credentials and data tables in it',
} as const;
const holdings =
  'n8n deletes all that it owns with it, so this is refused while it owns workflows, credentials or data ' +
  'tables, or where the API cannot show that it owns none. With --force, its workflows are first saved locally.';

export const nouns = [projects.noun, users.noun];

export const commands = [
  projects.list({ input: {}, load: async () => (await projectHandlers()).list }),
  projects.get({ input: {}, load: async () => (await projectHandlers()).get }),
  projects.onOne('members', {
    summary: 'List the members of a project',
    effect: 'read',
    fleet: true,
    input: { limit: limitField },
    load: async () => (await projectHandlers()).members,
  }),
  projects.create({
    examples: ['projects create Finance'],
    input: { name: nameArgument, ...nameBodyFields },
    load: async () => (await projectHandlers()).create,
  }),
  projects.update({
    aliases: ['rename'],
    summary: 'Rename a project',
    examples: ['projects update Finance --name Accounting'],
    input: { name: newNameField, ...nameBodyFields },
    load: async () => (await projectHandlers()).update,
  }),
  projects.onOne('add-member', {
    summary: 'Add a user to a project',
    examples: ['projects add-member Finance ops@example.com --role editor'],
    effect: 'write',
    input: { user, role: projectRole },
    load: async () => (await projectHandlers()).addMember,
  }),
  projects.onOne('set-role', {
    aliases: ['update-member'],
    summary: "Change a member's role in a project",
    examples: ['projects set-role Finance ops@example.com --role viewer'],
    effect: 'write',
    input: { user, role: projectRole },
    load: async () => (await projectHandlers()).setRole,
  }),
  projects.onOne('remove-member', {
    summary: 'Take a user out of a project',
    examples: ['projects remove-member Finance ops@example.com'],
    effect: 'write',
    input: { user },
    load: async () => (await projectHandlers()).removeMember,
  }),
  projects.delete({
    details: holdings,
    input: { force },
    load: async () => (await projectHandlers()).remove,
  }),

  users.list({
    input: { project: projectFilter },
    load: async () => (await userHandlers()).list,
  }),
  users.get({ input: {}, load: async () => (await userHandlers()).get }),
  users.other('invite', {
    aliases: ['create'],
    summary: 'Invite users by email address',
    details: 'Where n8n cannot send mail, the result holds the link to pass on.',
    examples: ['users invite ops@example.com', 'users invite a@example.com b@example.com --role admin'],
    effect: 'write',
    input: {
      email: { type: 'list', positional: true, help: 'Addresses to invite' },
      role: globalRole,
      ...bodyFields,
    },
    load: async () => (await userHandlers()).invite,
  }),
  users.onOne('set-role', {
    aliases: ['update'],
    summary: "Change a user's role on the instance (licensed)",
    examples: ['users set-role ops@example.com --role admin'],
    effect: 'write',
    input: { role: { ...globalRole, required: true } },
    load: async () => (await userHandlers()).setRole,
  }),
  users.delete({
    details: `A user has a personal project. ${holdings}`,
    input: { force: { ...force, help: 'Also delete their workflows, credentials and data tables' } },
    load: async () => (await userHandlers()).remove,
  }),
];

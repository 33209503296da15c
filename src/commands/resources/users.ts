import { type BodyInput, readBody } from '../../core/body.ts';
import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { projectIdOf } from '../../core/projects.ts';
import { holdingsOfUser, releaseHoldings } from '../../core/resources/holdings.ts';
import { rehearseList } from '../../core/resources/rehearsal.ts';
import { deleteResource, listResource, namedAs, perform, route } from '../../core/resources/resource.ts';
import { findUser, roleSlug, type User, users } from '../../core/resources/users.ts';
import { someOf } from '../../core/text.ts';
import { type Maybe, optionalText, refuseOtherKeys, requiredText, told } from './handlers.ts';

interface Selection {
  user: string;
}

export const userColumns = [
  { key: 'id' },
  { key: 'email' },
  { key: 'name', value: ({ firstName, lastName }: User) => [firstName, lastName].filter(Boolean).join(' ') },
  { key: 'role' },
];
const columns = [
  ...userColumns,
  { key: 'status', value: (user: User) => (user.isPending ? 'invited' : 'active') },
];

export const list = defineHandler({
  async run({ project, limit }: { project: Maybe; limit: Maybe<number> }, ctx) {
    const n8n = await ctx.n8n();
    return listResource(n8n, users, { query: { projectId: await projectIdOf(n8n, project) }, limit });
  },
  columns,
});

export const get = defineHandler({
  run: async (input: Selection, ctx) => findUser(await ctx.n8n(), input.user),
  columns,
});

interface InviteInput extends BodyInput {
  email: Maybe<string[]>;
  role: Maybe;
}

async function readInvitations(input: InviteInput, ctx: Context) {
  const given = [(await readBody(input, ctx)) ?? [], input.email ?? []].flat();
  if (given.length === 0)
    throw new CliError('usage', 'Nobody is named.', 'Give one or more email addresses.');
  return given.map((item) => {
    const entry = isObject(item) ? item : { email: item };
    refuseOtherKeys(entry, ['email', 'role']);
    const email = requiredText(entry, 'email', 'EMAIL').toLowerCase();
    if (!/^[^\s@]+@[^\s@]+$/.test(email)) {
      throw new CliError('usage', `"${email}" is not an email address.`, 'Give each as its own argument.');
    }
    return { email, role: roleSlug('global', input.role ?? optionalText(entry, 'role') ?? 'member') };
  });
}

interface Invited {
  user: { id: string; email: string; emailSent?: boolean; inviteAcceptUrl?: string };
  error?: string;
}

export const invite = defineHandler({
  async run(input: InviteInput, ctx) {
    const invitations = await readInvitations(input, ctx);
    const emails = invitations.map(({ email }) => email);
    const n8n = await ctx.n8n();
    const refuseMembers = (skipped: string[]) => {
      if (skipped.length === 0) return;
      ctx.ui.warn(`Not invited, since they already have an account: ${someOf(skipped)}.`);
      ctx.exitAs('refused');
    };
    const members = (await rehearseList(n8n, users)).filter(({ isPending }) => !isPending);
    refuseMembers(emails.filter((email) => members.some((user) => user.email === email)));
    const reply = await perform<Invited | Invited[]>(n8n, 'inviting users', {
      ...route`POST /users`,
      effect: 'write',
      summary: `invite ${someOf(emails)}`,
      body: invitations,
    });
    const invited = [reply].flat().map(({ user, error }) => ({ ...user, error: error || undefined }));
    if (invited.some(({ error }) => error)) ctx.exitAs('failed');
    // n8n leaves those out without a word.
    refuseMembers(emails.filter((email) => !invited.some((user) => user.email === email)));
    return invited;
  },
  view: (invited) =>
    invited
      .map(({ email, error, emailSent, inviteAcceptUrl }) => {
        if (error) return `Inviting ${email} failed: ${error}`;
        if (emailSent) return `Invited ${email} by mail.`;
        return `Invited ${email}. No mail was sent; pass on ${inviteAcceptUrl ?? 'the link from Settings > Users'}`;
      })
      .join('\n'),
});

export const setRole = defineHandler({
  async run(input: Selection & { role: string }, ctx) {
    const n8n = await ctx.n8n();
    const { id, email } = await findUser(n8n, input.user);
    const newRoleName = roleSlug('global', input.role);
    await perform(n8n, 'changing roles', {
      ...route`PATCH /users/${id}/role`,
      effect: 'write',
      summary: `make ${email} ${newRoleName}`,
      body: { newRoleName },
    });
    return findUser(n8n, id);
  },
  view: ({ email, role }) => `${email} is now ${role}.`,
});

export const remove = defineHandler({
  async run(input: Selection & { force: Maybe<boolean> }, ctx) {
    const n8n = await ctx.n8n();
    const user = await findUser(n8n, input.user);
    if (user.role === 'global:owner') {
      throw new CliError(
        'refused',
        `${user.email} owns the instance, and cannot be deleted.`,
        'Name another user.',
      );
    }
    await releaseHoldings(n8n, `the user ${user.email}`, await holdingsOfUser(n8n, user), input.force);
    await deleteResource(n8n, users, namedAs(users, user));
    return user;
  },
  view: told('Deleted', users),
});

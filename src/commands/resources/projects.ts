import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { label } from '../../core/n8n/named.ts';
import { type Project, projects } from '../../core/projects.ts';
import { holdingsOfProject, releaseHoldings } from '../../core/resources/holdings.ts';
import { rehearseList } from '../../core/resources/rehearsal.ts';
import {
  deleteResource,
  findResource,
  identify,
  perform,
  readPages,
  route,
} from '../../core/resources/resource.ts';
import { roleSlug, type User, userReference, users } from '../../core/resources/users.ts';
import { listHandler, type Maybe, type NameInput, readName, told } from './handlers.ts';
import { userColumns } from './users.ts';

interface Selection {
  project: string;
}

const columns = [{ key: 'id' }, { key: 'name' }, { key: 'type' }];

export const list = listHandler(projects, columns);

export const get = defineHandler({
  run: async (input: Selection, ctx) => findResource(await ctx.n8n(), projects, input.project),
  columns,
});

export const create = defineHandler({
  async run(input: NameInput, ctx) {
    const name = await readName(input, ctx, 'NAME', ['type']);
    const n8n = await ctx.n8n();
    await rehearseList(n8n, projects);
    const created = await perform<Maybe<Project>>(n8n, 'projects', {
      ...route`POST /projects`,
      effect: 'write',
      summary: `create the project "${name}"`,
      body: { name },
    });
    return created ?? findResource(n8n, projects, name);
  },
  view: told('Created', projects),
});

export const update = defineHandler({
  async run(input: NameInput & Selection, ctx) {
    const name = await readName(input, ctx, '--name', ['type']);
    const n8n = await ctx.n8n();
    const project = await findResource(n8n, projects, input.project);
    await perform(n8n, 'projects', {
      ...route`PUT /projects/${project.id}`,
      effect: 'write',
      summary: `rename the project ${label(project)} to "${name}"`,
      body: { name },
    });
    return findResource(n8n, projects, project.id);
  },
  view: told('Updated', projects),
});

export const remove = defineHandler({
  async run(input: Selection & { force: Maybe<boolean> }, ctx) {
    const n8n = await ctx.n8n();
    const project = await findResource(n8n, projects, input.project);
    await releaseHoldings(
      n8n,
      `the project ${label(project)}`,
      await holdingsOfProject(n8n, project),
      input.force,
    );
    await deleteResource(n8n, projects, project);
    return project;
  },
  view: told('Deleted', projects),
});

export const members = defineHandler({
  async run({ project, limit }: Selection & { limit: Maybe<number> }, ctx) {
    const n8n = await ctx.n8n();
    const { id } = await identify(n8n, projects, project);
    return readPages<User>(n8n, "listing a project's members", route`GET /projects/${id}/users`, { limit });
  },
  columns: userColumns,
  empty: 'It has no members.',
});

type MemberInput = Selection & { user: string };

async function membership(input: MemberInput, ctx: Context) {
  const n8n = await ctx.n8n();
  const [project, user] = await Promise.all([
    identify(n8n, projects, input.project),
    identify(n8n, users, userReference(input.user)),
    rehearseList(n8n, projects),
  ]);
  const member = { id: user.id, email: user.name, projectId: project.id, projectName: project.name };
  return { n8n, member, project: label(project) };
}

export const addMember = defineHandler({
  async run(input: MemberInput & { role: string }, ctx) {
    const { n8n, member, project } = await membership(input, ctx);
    const role = roleSlug('project', input.role);
    await perform(n8n, 'project members', {
      ...route`POST /projects/${member.projectId}/users`,
      effect: 'write',
      summary: `add ${member.email} to the project ${project} as ${role}`,
      body: { relations: [{ userId: member.id, role }] },
    });
    return { ...member, role };
  },
  view: ({ email, projectName, role }) => `Added ${email} to "${projectName}" as ${role}.`,
});

export const setRole = defineHandler({
  async run(input: MemberInput & { role: string }, ctx) {
    const { n8n, member, project } = await membership(input, ctx);
    const role = roleSlug('project', input.role);
    await perform(n8n, 'project members', {
      ...route`PATCH /projects/${member.projectId}/users/${member.id}`,
      effect: 'write',
      summary: `make ${member.email} ${role} in the project ${project}`,
      body: { role },
    });
    return { ...member, role };
  },
  view: ({ email, projectName, role }) => `${email} is now ${role} in "${projectName}".`,
});

export const removeMember = defineHandler({
  async run(input: MemberInput, ctx) {
    const { n8n, member, project } = await membership(input, ctx);
    await perform(n8n, 'project members', {
      ...route`DELETE /projects/${member.projectId}/users/${member.id}`,
      effect: 'write',
      summary: `take ${member.email} out of the project ${project}`,
    });
    return member;
  },
  view: ({ email, projectName }) => `${email} is no longer in "${projectName}".`,
});

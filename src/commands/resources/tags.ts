import { defineHandler } from '../../core/command.ts';
import { CliError } from '../../core/errors.ts';
import { apiPath } from '../../core/http/query.ts';
import { label } from '../../core/n8n/named.ts';
import { nameTaken, rehearseName } from '../../core/resources/rehearsal.ts';
import { deleteResource, findResource, type Resource } from '../../core/resources/resource.ts';
import { checkTagName, createTag, tagKind } from '../../core/tags.ts';
import type { Tag } from '../../core/workflows/types.ts';
import { listHandler, type NameInput, readName, told, updatedColumn } from './handlers.ts';

const tags: Resource<Tag & { updatedAt?: string }> = { ...tagKind, nameOf: ({ name }) => name };

const explainClash = (name: string) => (error: unknown) => {
  throw error instanceof CliError && error.status === 409 ? nameTaken('tag', name) : error;
};

export const list = listHandler(tags, [{ key: 'id' }, { key: 'name' }, updatedColumn]);

export const create = defineHandler({
  async run(input: NameInput, ctx) {
    const name = await readName(input, ctx, 'NAME');
    const n8n = await ctx.n8n();
    await rehearseName(n8n, tags, name);
    return createTag(n8n, name).catch(explainClash(name));
  },
  view: told('Created', tags),
});

export const update = defineHandler({
  async run(input: NameInput & { tag: string }, ctx) {
    const name = await readName(input, ctx, '--name');
    checkTagName(name);
    const n8n = await ctx.n8n();
    const tag = await findResource(n8n, tags, input.tag);
    await rehearseName(n8n, tags, name, ({ id }) => id !== tag.id);
    return n8n
      .perform<Tag>({
        effect: 'write',
        summary: `rename the tag ${label(tag)} to "${name}"`,
        method: 'PUT',
        path: apiPath`/tags/${tag.id}`,
        body: { name },
      })
      .catch(explainClash(name));
  },
  view: told('Updated', tags),
});

export const remove = defineHandler({
  async run(input: { tag: string }, ctx) {
    const n8n = await ctx.n8n();
    const tag = await findResource(n8n, tags, input.tag);
    await deleteResource(n8n, tags, tag);
    return tag;
  },
  view: told('Deleted', tags),
});

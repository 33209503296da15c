import type { BodyInput } from '../../core/body.ts';
import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { projectIdOf } from '../../core/projects.ts';
import { rehearseName } from '../../core/resources/rehearsal.ts';
import { deleteResource, listResource, namedAs, pickResource } from '../../core/resources/resource.ts';
import { createVariable, updateVariable, type Variable, variables } from '../../core/resources/variables.ts';
import { gather } from '../../core/streams.ts';
import { type Maybe, optionalText, readFields, requiredText, told } from './handlers.ts';

interface Selection {
  variable: string;
  project: Maybe;
}

interface VariableInput extends BodyInput {
  key: Maybe;
  value: Maybe;
  project: Maybe;
}

async function variablesOf(n8n: N8n, project: Maybe, limit?: number) {
  return listResource(n8n, variables, { query: { projectId: await projectIdOf(n8n, project) }, limit });
}

async function select(n8n: N8n, { variable, project }: Selection) {
  return pickResource(n8n, variables, await gather(await variablesOf(n8n, project)), variable);
}

const readVariable = (input: VariableInput, ctx: Context) =>
  readFields(
    input,
    ctx,
    { key: input.key, value: input.value },
    { others: ['projectId'], ignored: ['type', 'project'] },
  );

const isIn = (projectId: Maybe | null) => (variable: Variable) =>
  (variable.project?.id ?? null) === (projectId ?? null);

const columns = [{ key: 'id' }, { key: 'key' }, { key: 'value' }, { key: 'project.name', header: 'PROJECT' }];

export const list = defineHandler({
  run: async (input: { project: Maybe; limit: Maybe<number> }, ctx) =>
    variablesOf(await ctx.n8n(), input.project, input.limit),
  columns,
  empty: 'There are no variables.',
});

export const get = defineHandler({
  run: async (input: Selection, ctx) => select(await ctx.n8n(), input),
  columns,
});

export const create = defineHandler({
  async run(input: VariableInput, ctx) {
    const body = await readVariable(input, ctx);
    const key = requiredText(body, 'key', 'KEY');
    const value = requiredText(body, 'value', 'VALUE');
    const n8n = await ctx.n8n();
    const projectId = (await projectIdOf(n8n, input.project)) ?? (body.projectId as Maybe);
    await rehearseName(n8n, variables, key, isIn(projectId));
    return createVariable(n8n, { key, value, projectId });
  },
  view: told('Created', variables),
});

export const update = defineHandler({
  async run(input: VariableInput & Selection, ctx) {
    const body = await readVariable(input, ctx);
    if (Object.keys(body).length === 0)
      throw new CliError('usage', 'Nothing to change.', 'Give VALUE or --key.');
    const n8n = await ctx.n8n();
    const variable = await select(n8n, input);
    const [key = variable.key, value = variable.value] = ['key', 'value'].map((name) =>
      optionalText(body, name),
    );
    const projectId = body.projectId as Maybe | null;
    const isNeighbour = isIn(projectId === undefined ? variable.project?.id : projectId);
    await rehearseName(n8n, variables, key, (other) => other.id !== variable.id && isNeighbour(other));
    return updateVariable(n8n, variable, { key, value, projectId });
  },
  view: told('Updated', variables),
});

export const remove = defineHandler({
  async run(input: Selection, ctx) {
    const n8n = await ctx.n8n();
    const variable = await select(n8n, input);
    await deleteResource(n8n, variables, namedAs(variables, variable));
    return variable;
  },
  view: told('Deleted', variables),
});

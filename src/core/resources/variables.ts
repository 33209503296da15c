import { CliError } from '../errors.ts';
import type { N8n } from '../n8n/client.ts';
import type { Named } from '../n8n/named.ts';
import { gather } from '../streams.ts';
import { listResource, perform, type Resource, route, unconfirmed } from './resource.ts';

export interface Variable {
  id: string;
  key: string;
  value: string;
  /** Absent or null for a global variable. */
  project?: Named | null;
}

interface NewVariable {
  key: string;
  value: string;
  projectId?: string | null | undefined;
}

export const variables: Resource<Variable> = {
  singular: 'variable',
  noun: 'variables',
  nameOf: ({ key }) => key,
};

/** Fails with the code `unlicensed` where the licence has no variables. */
export const allVariables = (n8n: N8n): Promise<Variable[]> => gather(listResource(n8n, variables));

async function stored(n8n: N8n, key: string, matches: (variable: Variable) => boolean): Promise<Variable> {
  const found = (await allVariables(n8n)).find(matches);
  if (!found) throw unconfirmed(n8n, variables, key);
  return found;
}

export async function createVariable(n8n: N8n, { key, value, projectId }: NewVariable): Promise<Variable> {
  if (!/^[A-Za-z_]\w{0,49}$/.test(key)) {
    const hint = 'Use up to 50 letters, digits and underscores, and no digit first.';
    throw new CliError('usage', `"${key}" cannot be the key of a variable.`, hint);
  }
  await perform(n8n, 'variables', {
    ...route`POST /variables`,
    effect: 'write',
    summary: `create the variable "${key}"`,
    body: { key, value, projectId: projectId ?? undefined },
  });
  return stored(
    n8n,
    key,
    (found) => found.key === key && (found.project?.id ?? null) === (projectId ?? null),
  );
}

/** What is not given stays. */
export async function updateVariable(n8n: N8n, variable: Variable, changes: Partial<NewVariable>) {
  const { key = variable.key, value = variable.value, projectId } = changes;
  await perform(n8n, 'updating variables', {
    ...route`PUT /variables/${variable.id}`,
    effect: 'write',
    summary: `update the variable "${variable.key}"`,
    body: { key, value, projectId },
  });
  return stored(n8n, key, ({ id }) => id === variable.id);
}

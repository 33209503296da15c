import type { N8n } from './n8n/client.ts';
import { label, type Named } from './n8n/named.ts';
import { identify, perform, type Resource, type Route } from './resources/resource.ts';

export interface Project extends Named {
  type?: 'personal' | 'team';
}

export const projects: Resource<Project> = {
  singular: 'project',
  noun: 'projects',
  nameOf: ({ name }) => name,
};

/** The id of the project with this id or exact name; undefined where none is named. */
export async function projectIdOf(n8n: N8n, reference: string | undefined): Promise<string | undefined> {
  if (reference === undefined) return undefined;
  const { id, name } = await identify(n8n, projects, reference);
  // Only a write shows whether an id that no list confirms is right.
  if (n8n.caller.dryRun && name === id)
    n8n.caller.ui.warn(
      `${n8n.instance.alias} does not list its projects, so the dry run cannot check the project ${id}.`,
    );
  return id;
}

interface Transfer {
  target: Route;
  singular: string;
  item: Named;
  /** The id or name of the project. */
  to: string;
  /** Runs once the project is known, ahead of the change. */
  before?(summary: string): Promise<unknown>;
}

/** Moves a workflow or a credential to another project. */
export async function transfer(n8n: N8n, { target, singular, item, to, before }: Transfer) {
  const project = await identify(n8n, projects, to);
  const summary = `transfer the ${singular} ${label(item)} to the project ${label(project)}`;
  await before?.(summary);
  const body = { destinationProjectId: project.id };
  await perform(n8n, `transferring ${singular}s`, { ...target, effect: 'write', summary, body });
  return { id: item.id, name: item.name, projectId: project.id, projectName: project.name };
}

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
  return reference === undefined ? undefined : (await identify(n8n, projects, reference)).id;
}

/** Moves a workflow or a credential to another project. */
export async function transfer(n8n: N8n, target: Route, singular: string, item: Named, destination: string) {
  const project = await identify(n8n, projects, destination);
  await perform(n8n, `transferring ${singular}s`, {
    ...target,
    effect: 'write',
    summary: `transfer the ${singular} ${label(item)} to the project ${label(project)}`,
    body: { destinationProjectId: project.id },
  });
  return { id: item.id, name: item.name, projectId: project.id, projectName: project.name };
}

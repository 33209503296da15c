import { createHash } from 'node:crypto';
import { canonicalJson } from '../json.ts';
import { effectiveSettings } from './settings.ts';
import type { WorkflowDocument } from './types.ts';

/** Keys that the server keeps for itself or that describe one copy. Leaving them out loses nothing. */
export const exportOnlyKeys: ReadonlySet<string> = new Set([
  'id',
  'active',
  'activeVersion',
  'activeVersionId',
  'changed',
  'contentHash',
  'createdAt',
  'differences',
  'dryRun',
  'updatedAt',
  'homeProject',
  'instance',
  'isArchived',
  'meta',
  'parentFolder',
  'parentFolderId',
  'projectId',
  'scopes',
  'shared',
  'sharedWithProjects',
  'sourceWorkflowId',
  'triggerCount',
  'usedCredentials',
  'versionCounter',
  'versionId',
  'versionMetadata',
  'workflowPublishHistory',
]);

export const isEmptyValue = (value: unknown): boolean =>
  value === undefined ||
  value === null ||
  value === '' ||
  (typeof value === 'object' && Object.keys(value).length === 0);

// Keys mostly come in the same order, and the first test is many times as fast as the second.
export const differs = (a: unknown, b: unknown): boolean =>
  JSON.stringify(a) !== JSON.stringify(b) && canonicalJson(a) !== canonicalJson(b);

/**
 * Tells whether a workflow has been edited. `versionId` cannot: on 2.x it ignores the name and the
 * settings, and on 1.x it moves when nothing has changed.
 */
export function contentHash(workflow: WorkflowDocument): string {
  const { name, description, nodes, connections, nodeGroups, settings } = workflow;
  const content = {
    name,
    description: description || undefined,
    nodes,
    connections,
    nodeGroups: isEmptyValue(nodeGroups) ? undefined : nodeGroups,
    settings: effectiveSettings(settings),
  };
  return createHash('sha256').update(canonicalJson(content)).digest('hex').slice(0, 20);
}

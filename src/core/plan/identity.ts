import { createHash } from 'node:crypto';
import { mapStrings } from '../json.ts';
import { contentHash } from '../workflows/content.ts';
import { tagNamesOf } from '../workflows/payload.ts';
import { allowedCallers, pointsAtWorkflow, type Reference, referencesOf } from '../workflows/references.ts';
import type { Workflow, WorkflowDocument } from '../workflows/types.ts';
import type { LooseReference, Pair } from './types.ts';

export const digestOf = (text: string): string =>
  createHash('sha256').update(text).digest('hex').slice(0, 20);

const fingerprints = new WeakMap<WorkflowDocument, string>();

/** The hash of a workflow's content, followed by that of its tags if it has any. The order of keys is no part of it. */
export function fingerprint(workflow: WorkflowDocument): string {
  let known = fingerprints.get(workflow);
  if (known === undefined) {
    const tags = tagNamesOf(workflow).sort();
    known = contentHash(workflow) + (tags.length > 0 ? `-${digestOf(JSON.stringify(tags)).slice(0, 8)}` : '');
    fingerprints.set(workflow, known);
  }
  return known;
}

const listedDigests = new WeakMap<Workflow, string>();

/** Of what a list shows of a workflow, as n8n has ordered it. That is far quicker to hash than a fingerprint. */
export function listedDigest(workflow: Workflow): string {
  const { updatedAt, versionId, name, nodes, connections, nodeGroups, settings } = workflow;
  const parts = [updatedAt, versionId, name, nodes, connections, nodeGroups ?? [], settings ?? {}];
  const digest =
    listedDigests.get(workflow) ?? digestOf(JSON.stringify([parts, tagNamesOf(workflow).sort()]));
  listedDigests.set(workflow, digest);
  return digest;
}

/** Stands for one save of a workflow. */
export const saveMark = (workflow: Workflow, description: unknown = workflow.description): string =>
  digestOf(`${listedDigest(workflow)}${description || ''}`).slice(0, 12);

/** The listed workflow with its file's description, if that makes it the very save that its link has seen. */
export function asLinked({ wanted, current, link }: Pair): Workflow | undefined {
  const { description = null } = wanted.document;
  if (!current || !link || link.saved !== saveMark(current, description)) return undefined;
  const whole = { ...current, description };
  fingerprints.set(whole, link.base);
  listedDigests.set(whole, listedDigest(current));
  return whole;
}

export function halvesOf(print: string): { content: string | undefined; tags: string | undefined } {
  const [content, tags] = print.split('-');
  return { content, tags };
}

/** Whether n8n drew this id at random. Old instances counted from 1, so their ids meet by chance. */
export const isUniqueId = (id: string): boolean => /^([A-Za-z\d]{16}|[\w-]{21}|[\da-f-]{36})$/.test(id);

export const kindOf = (reference: Reference): LooseReference['kind'] =>
  pointsAtWorkflow(reference) ? 'workflow' : (reference.kind as 'credential' | 'table');

/** The workflows that one calls, has as its error workflow, or allows to call it. */
export const workflowsNamedIn = (workflow: Pick<WorkflowDocument, 'nodes' | 'settings'>): Reference[] => [
  ...referencesOf(workflow).filter(pointsAtWorkflow),
  ...allowedCallers(workflow),
];

/** Names a reference in a ledger. An id that may mean several things gets the name that was noted beside it. */
export function referenceKey(reference: Reference): string {
  const { id = '', name = '', kind, key } = reference;
  const start = `${kindOf(reference)}:${id}`;
  if (isUniqueId(id)) return start;
  return kind === 'credential' ? `${start}:${key}:${name}` : `${start}:${name}`;
}

/** Stands for the id of something that an earlier step of the plan creates. It carries the name, for people. */
export const placeholder = (key: string, name: string): string =>
  `new-${digestOf(key)}-${Buffer.from(name).toString('hex')}`;

export const isPlaceholder = (id: string | undefined): boolean => /^new-[\da-f]{20}-[\da-f]*$/.test(id ?? '');

export const withPlaceholdersNamed = <T>(value: T): T =>
  mapStrings(value, (text) =>
    text.replace(/new-[\da-f]{20}-([\da-f]*)/g, (_, name) => `<id of the new ${Buffer.from(name, 'hex')}>`),
  );

import { CliError, isError } from '../../core/errors.ts';
import type { N8n } from '../../core/n8n/client.ts';
import type { Named } from '../../core/n8n/named.ts';
import { findWorkflow } from '../../core/workflows/lookup.ts';
import {
  pointsAtWorkflow,
  type Reference,
  referencesOf,
  remapReferences,
} from '../../core/workflows/references.ts';
import { isTimeZone } from '../../core/workflows/schedules.ts';
import { givenSettings } from '../../core/workflows/settings.ts';
import type { WorkflowDocument } from '../../core/workflows/types.ts';

/**
 * Checks the settings that flags have changed, and turns an error workflow's name into its id. n8n stores any
 * text in these two, and then no schedule fires and no failure is reported.
 */
export async function withCheckedSettings<T extends WorkflowDocument>(
  n8n: N8n,
  document: T,
  before: WorkflowDocument,
): Promise<T> {
  const { timezone, errorWorkflow } = givenSettings(document.settings);
  if (timezone && timezone !== before.settings?.timezone && !isTimeZone(String(timezone))) {
    throw new CliError(
      'usage',
      `There is no time zone "${timezone}".`,
      'Name one like Europe/Berlin or UTC.',
    );
  }
  if (!errorWorkflow || errorWorkflow === before.settings?.errorWorkflow) return document;
  const { id } = await findWorkflow(n8n, String(errorWorkflow)).catch((error) => {
    throw isError(error, 'not_found')
      ? error.retold(`Cannot set the error workflow. ${error.message}`)
      : error;
  });
  return { ...document, settings: { ...document.settings, errorWorkflow: id } };
}

const mayBeName = ({ kind, id }: Reference) =>
  kind !== 'credential' && id !== undefined && !/^([A-Za-z\d]{16}|\d+)$/.test(id);

async function findTarget(n8n: N8n, reference: Reference): Promise<Named | undefined> {
  const find = pointsAtWorkflow(reference)
    ? findWorkflow
    : (await import('../../core/data-tables/tables.ts')).findTable;
  try {
    return await find(n8n, reference.id as string);
  } catch (error) {
    if (!isError(error, 'not_found') && !isError(error, 'denied')) throw error;
    const place = reference.node ? `The node "${reference.node.name}"` : 'The error workflow setting';
    n8n.caller.ui.warn(`${place} may point at nothing. ${error.message}`);
    return undefined;
  }
}

/** As in `apply`, a file may name a workflow or a table where its id belongs. n8n would store the name. */
export async function withNamesAsIds<T extends WorkflowDocument>(n8n: N8n, document: T): Promise<T> {
  const keyOf = (reference: Reference) => `${pointsAtWorkflow(reference) || reference.kind} ${reference.id}`;
  const targets = new Map<string, Named | undefined>();
  for (const reference of referencesOf(document).filter(mayBeName)) {
    if (!targets.has(keyOf(reference))) targets.set(keyOf(reference), await findTarget(n8n, reference));
  }
  return targets.size > 0
    ? remapReferences(document, (reference) => targets.get(keyOf(reference)))
    : document;
}

import { CliError, isError } from '../../core/errors.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { findWorkflow } from '../../core/workflows/lookup.ts';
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

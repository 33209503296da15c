import { CliError } from '../errors.ts';
import { mapStrings } from '../json.ts';
import { maskMarker, redact } from '../secrets.ts';
import type { WorkflowDocument } from './types.ts';

/**
 * Output masks an API key even where a workflow holds one. When such a copy comes back, each masked text
 * that is otherwise untouched gets its stored value again; any other would overwrite a secret with its mask.
 */
export function unmask(document: WorkflowDocument, stored?: WorkflowDocument): WorkflowDocument {
  if (!JSON.stringify(document).includes(maskMarker)) return document;
  const originals = new Map<string, string>();
  mapStrings(stored, (text) => {
    originals.set(redact(text), text);
    return text;
  });
  return mapStrings(document, (text) => {
    const original = text.includes(maskMarker) ? originals.get(text) : text;
    if (original !== undefined) return original;
    throw new CliError(
      'refused',
      `The workflow holds a masked secret ("${maskMarker}…]"), and saving that would lose the real value.`,
      'Put the real value back or, better, move it into an n8n credential.',
      { code: 'loss' },
    );
  });
}

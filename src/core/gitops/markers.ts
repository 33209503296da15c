import { CliError } from '../errors.ts';

const marker = /^(<{7}|>{7})( |$)/m;

/** Whether a line of it is one that git leaves in a merge that it could not finish. */
export const hasMergeMarkers = (text: string): boolean =>
  (text.includes('<<<<<<<') || text.includes('>>>>>>>')) && marker.test(text);

/** Code and SQL are not parsed on their way to n8n, so nothing else would stop these. */
export function refuseMergeMarkers(
  text: string,
  path: string,
  hint = 'Finish the merge in that file.',
): string {
  if (!hasMergeMarkers(text)) return text;
  const line = text.slice(0, text.search(marker)).split('\n').length;
  const message = `${path} has an unresolved merge conflict at line ${line}.`;
  throw new CliError('usage', message, hint, { code: 'unreadable', details: { line } });
}

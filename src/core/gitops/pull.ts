import { canonicalJson } from '../json.ts';
import { fingerprint } from '../plan/identity.ts';
import type { Link, NamedDocument } from '../plan/types.ts';
import type { Workflow } from '../workflows/types.ts';
import type { WorkflowFile } from './folder.ts';

/** `edited`: only the file has changed, so it stays. `conflict`: both have, or it is not known which. */
export type PullVerdict = 'created' | 'updated' | 'unchanged' | 'edited' | 'conflict';

export interface Pulled {
  stored: Workflow;
  /** The stored workflow as a file would have it. */
  document: NamedDocument;
  digest: string;
  file?: WorkflowFile | undefined;
  link?: Link | undefined;
}

export const holdsSame = ({ file, digest, document }: Pulled): boolean =>
  file !== undefined && (file.digest === digest || canonicalJson(file.document) === canonicalJson(document));

/** Which side has changed since the two last agreed. */
export function judgePull(pulled: Pulled): PullVerdict {
  const { stored, file, link } = pulled;
  if (!file) return 'created';
  if (holdsSame(pulled)) return 'unchanged';
  const isServerSame = link?.base === fingerprint(stored);
  if (link?.file !== file.digest) return isServerSame ? 'edited' : 'conflict';
  // A file that was applied may differ for good, by ids of another instance or by what n8n fills in.
  return isServerSame && !link.pulled ? 'unchanged' : 'updated';
}

/** The link once the file has been brought up to date, or found to be so. */
export function linkAfterPull({ stored, file, link, digest }: Pulled, wasWritten: boolean): Link {
  const { id, name } = stored;
  // Hashing is most of the work of a pull that finds nothing new.
  if (!wasWritten && link?.pulled && link.file === digest) return link;
  const base = fingerprint(stored);
  const isAsBefore = !wasWritten && link?.base === base && link.file === file?.digest;
  return isAsBefore ? link : { id, name, base, file: wasWritten ? digest : file?.digest, pulled: true };
}

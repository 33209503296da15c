import type { Capabilities } from '../n8n/capabilities.ts';
import type { N8n } from '../n8n/client.ts';
import type { Named } from '../n8n/named.ts';
import type { Difference } from '../workflows/diff.ts';
import type { Workflow, WorkflowDocument } from '../workflows/types.ts';
import type { Version } from './version.ts';

export type NamedDocument = WorkflowDocument & { name: string };

/** What ties a file, or a workflow of another instance, to one stored workflow. */
export interface Link extends Named {
  /** The fingerprint of the stored workflow when the two last agreed. */
  base: string;
  /** The mark of the save that left it so. */
  saved?: string | undefined;
  /** The digest of the file at that time. */
  file?: string | undefined;
  /** The file came from this workflow, and has not been applied with a change since. */
  pulled?: true | undefined;
}

/** What a source (a folder, another instance, a backup) knows about one target instance. */
export interface Ledger {
  /** By `Wanted.key`. */
  workflows: Map<string, Link>;
  /** By reference key, the ids that are this instance's own: each one's name, or null where it dangles. */
  references: Map<string, string | null>;
  /** By reference key, the id here of each reference that has another id at the source. */
  map: Map<string, string>;
}

/** One workflow as it should be. */
export interface Wanted {
  key: string;
  /** The file that it was read from. */
  file?: string;
  /** The ids by which references in the source may name it. */
  ids: string[];
  document: NamedDocument;
  /** Of the document as the source has it. */
  digest?: string;
  formerNames?: string[];
  /** The document is a copy from `workflows get`, and the server has moved past it. */
  isStale?: boolean;
  /** The server holds an earlier version of the document, so overwriting it loses nothing. */
  isSuccessor?: true;
  /** What should be live under --publish: the document, another version, or nothing. Undefined: as it is. */
  live?: 'draft' | Version | 'off' | undefined;
  archived?: boolean;
  /** The target keeps its own tags and webhook URLs. */
  promoted?: true;
}

/** Everything that a command wants of an instance. */
export interface Wish {
  workflows: Wanted[];
  ledger: Ledger;
  /** By reference key: the name of each id at the source, or null for one that dangles there. */
  names: ReadonlyMap<string, string | null>;
  /** From --map. */
  asked?: readonly (readonly [from: string, to: string])[];
  /** By workflow id, the fingerprints of what this source has itself written. */
  written?: ReadonlyMap<string, readonly string[]>;
  chores?: Chore[];
  publish?: boolean | undefined;
  /** Overwrite what has been changed on the server. */
  force?: boolean | undefined;
  allowLoss?: boolean | undefined;
  /** Deletes the linked workflows that are no longer wanted, and any other that this picks. */
  prune?: ((workflow: Workflow) => boolean) | undefined;
}

export interface Entry extends Named {
  /** Of a credential, where it is known. */
  type?: string | undefined;
}

/** The credentials or the tables of an instance. */
export interface Pool {
  entries: Entry[];
  /** False where the server would not list them, so that there may be more. */
  complete: boolean;
}

export interface Inventory {
  workflows: Workflow[];
  credential: Pool;
  table: Pool;
}

export interface Actual extends Inventory {
  server: Capabilities;
  /** False on 1.x, which runs a called workflow as it is saved, and refuses to publish it. */
  publishesCallees: boolean;
}

/** A wanted workflow beside the stored one that stands for it, if there is one. */
export interface Pair {
  wanted: Wanted;
  current?: Workflow | undefined;
  link?: Link | undefined;
  /** The namesakes among which no choice could be made. */
  rivals?: Workflow[] | undefined;
}

export interface Step extends Pair {
  /** With the target's ids, and a placeholder for each that does not exist yet. */
  document: NamedDocument;
  /** The parts of `current` that change, as `prepareUpdate` names them, and `tags`. */
  changed: string[];
  /** Keys that differ, and that the server's API does not take. */
  notStored?: string[];
  /** The version that goes live. */
  publish?: 'draft' | Version | undefined;
  unpublish?: boolean;
  /** The server cannot hold a draft beside the live version. */
  losesDraft?: true;
  /** Its nodes have been moved on the server, and stay there. */
  isRearranged?: true;
  /** It would overwrite an edit made on the server. */
  isDisputed?: true;
  /** Where that state changes. */
  archived?: boolean | undefined;
}

/** A step on something other than a workflow. These come first, since workflows refer to them. */
export interface Chore {
  kind: 'tag' | 'variable' | 'credential' | 'table';
  name: string;
  action: 'create' | 'update';
  detail?: string | undefined;
  /** What it makes, with a placeholder for its id. */
  makes?: Entry | undefined;
  run(n8n: N8n): Promise<{ id: string }>;
}

/** A reference that will not work on the target. */
export interface LooseReference {
  status: 'missing' | 'ambiguous' | 'dangling' | 'unverified' | 'empty';
  kind: 'credential' | 'workflow' | 'table';
  id: string | undefined;
  name: string | undefined;
  type?: string | undefined;
  candidates?: string[] | undefined;
  workflow: string;
  node: string | undefined;
}

/** A reason why nothing may be written. */
export interface Blocker {
  code: string;
  message: string;
  hint: string;
  differences?: Difference[];
}

export interface Plan {
  chores: Chore[];
  /** Callees first. */
  steps: Step[];
  /** Callers first. */
  deletions: Workflow[];
  references: LooseReference[];
  blockers: Blocker[];
  warnings: string[];
  /** What matching has found out, for the ledger. */
  learned: Pick<Ledger, 'references' | 'map'>;
}

export const exitCodes = {
  /** The thing itself failed: a run, a validation, a health check. */
  failed: 1,
  /** Bad usage or unreadable input. */
  usage: 2,
  not_found: 3,
  /** A conflict, a loss, a policy, or a missing --yes or --publish. */
  refused: 4,
  /** The key, its scope, the licence, or a feature that the server lacks. */
  denied: 5,
  /** Unreachable, not n8n, or a server fault. */
  unreachable: 6,
  /** The outcome is not known, or a wait timed out. */
  unknown: 7,
  cancelled: 130,
} as const;

export type ErrorKind = keyof typeof exitCodes;

interface ErrorExtras {
  /** A finer name than the kind, for scripts. */
  code?: string;
  /** Data that a script may want, such as the candidates of an ambiguous name. */
  details?: unknown;
  /** The HTTP status behind the error. */
  status?: number;
}

/** A failure that the user can act on: `message` names the cause and `hint` the next step. */
export class CliError extends Error {
  readonly kind: ErrorKind;
  readonly hint: string;
  readonly code: string;
  readonly details: unknown;
  readonly status: number | undefined;

  constructor(kind: ErrorKind, message: string, hint: string, extras: ErrorExtras = {}) {
    super(message);
    this.kind = kind;
    this.hint = hint;
    this.code = extras.code ?? kind;
    this.details = extras.details;
    this.status = extras.status;
  }

  get exitCode(): number {
    return exitCodes[this.kind];
  }

  /** The same failure, told with more context. */
  retold(message: string, hint = this.hint): CliError {
    return new CliError(this.kind, message, hint, this);
  }

  toJSON() {
    return { code: this.code, message: this.message, hint: this.hint, details: this.details };
  }
}

export const isError = (error: unknown, kind: ErrorKind): error is CliError =>
  error instanceof CliError && error.kind === kind;

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The `code` of a Node system error, such as ENOENT. */
export const systemCode = (error: unknown): string | undefined =>
  error instanceof CliError ? undefined : (error as NodeJS.ErrnoException | undefined)?.code;

export const cancelledError = () =>
  new CliError('cancelled', 'Cancelled.', 'Steps that had finished stay done.');

/** Resolves to undefined where the thing does not exist. */
export async function ifFound<T>(pending: Promise<T>): Promise<T | undefined> {
  try {
    return await pending;
  } catch (error) {
    if (isError(error, 'not_found')) return undefined;
    throw error;
  }
}

const fileProblems: Record<string, [cause: string, hint: string]> = {
  ENOENT: ['no such file or folder', 'Check the path.'],
  ENOTDIR: ['part of the path is not a folder', 'Check the path.'],
  EISDIR: ['it is a folder', 'Name a file.'],
  EEXIST: ['a file is in the way', 'Move it, or choose another path.'],
  EACCES: ['permission denied', 'Check the owner and the mode of the file and its folder.'],
  EPERM: ['permission denied', 'Check the owner and the mode of the file and its folder.'],
  EROFS: ['the file system is read-only', 'Choose a writable folder.'],
  ENOSPC: ['the disk is full', 'Free some space, then run the command again.'],
  EDQUOT: ['the disk quota is used up', 'Free some space, then run the command again.'],
  EFBIG: ['the file would pass the size limit', 'Free some space or raise the limit, then try again.'],
  ELOOP: ['the path is a loop of links', 'Check the path.'],
  ENAMETOOLONG: ['the name is too long', 'Use a shorter path.'],
};

/** Words a file system error, such as `fileError(error, 'read flow.json')`. */
export function fileError(error: unknown, action: string): CliError {
  if (error instanceof CliError) return error;
  const [cause, hint] = fileProblems[systemCode(error) ?? ''] ?? [messageOf(error), 'Check the path.'];
  return new CliError('usage', `Cannot ${action}: ${cause}.`, hint, { code: 'file' });
}

/** Anything that is thrown, as the error that the user sees. */
export function toCliError(error: unknown): CliError {
  if (error instanceof CliError) return error;
  if (error instanceof Error && error.name === 'AbortError') return cancelledError();
  if ((systemCode(error) ?? '') in fileProblems) {
    return fileError(error, `use ${(error as NodeJS.ErrnoException).path ?? 'a local file'}`);
  }
  return new CliError(
    'failed',
    `Unexpected error: ${messageOf(error)}`,
    'This is a bug in n8nctl. Run the command again with -v and report what it prints.',
    { code: 'internal' },
  );
}

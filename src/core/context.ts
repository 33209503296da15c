import type { Readable } from 'node:stream';
import type { CommandTree, Effect } from './command.ts';
import type { ErrorKind } from './errors.ts';
import type { N8n } from './n8n/client.ts';
import type { Change, Env, Ui } from './surroundings.ts';

export type AgentPolicy = 'default' | 'all-writes';

/** The global flags that change what a call does, as opposed to how its result is shown. */
export interface CallOptions {
  instance?: string | undefined;
  dryRun?: boolean | undefined;
  yes?: boolean | undefined;
  timeoutMs?: number | undefined;
}

/** What a front end (the CLI, MCP, the console) gives to dispatch. */
export interface Session {
  tree: CommandTree;
  env: Env;
  cwd: string;
  ui: Ui;
  /** Undefined where the caller has no standard input to offer. */
  stdin: (() => Readable & { isTTY?: boolean }) | undefined;
  /** Aborts on Ctrl-C, on SIGTERM, or when the caller goes away. */
  signal: AbortSignal;
  options: CallOptions;
  agentPolicy: AgentPolicy | undefined;
  /** Reads, too, must stay inside `cwd`. */
  confined?: boolean;
}

export interface Folders {
  config: string;
  state: string;
  /** Large downloads that can be fetched again. Shared by every N8NCTL_HOME. */
  cache: string;
}

/** What a handler works with. */
export interface Context extends Session {
  /** The most that this call may do. */
  effect: Effect;
  dryRun: boolean;
  folders: Folders;
  /** A client for the named instance, or for the one that this call selected. */
  n8n(alias?: string): Promise<N8n>;
  /**
   * Must come before every change. Under --dry-run it ends the call, which then reports this change;
   * in a destructive call it asks once. The client and `writeUserFile` call it themselves.
   */
  permit(change: Change): Promise<void>;
  /** Makes a user's path absolute, or refuses it: the registry, or a place closed to agents. */
  userPath(path: string, access: 'read' | 'write'): string;
  /** The result is still printed, but the command exits with this kind's code. The first kind stands. */
  exitAs(kind: ErrorKind): void;
}

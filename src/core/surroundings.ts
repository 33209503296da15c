import type { Effect } from './command.ts';

export type Env = Readonly<Record<string, string | undefined>>;

export interface Progress {
  update(text: string): void;
  /** Shows a bar, or a plain count where the total is not known. */
  count(done: number, total?: number): void;
  stop(): void;
}

/** Everything said to the user apart from the result. It all goes to stderr, made safe for a terminal. */
export interface Ui {
  /** Whether a person can answer a question. */
  interactive: boolean;
  /** Hidden by --quiet. */
  note(text: string): void;
  warn(text: string): void;
  /** Shown by --verbose. */
  debug(text: string): void;
  /** Draws only on a terminal, and only once the work has taken a moment. */
  progress(label: string): Progress;
  confirm(question: string): Promise<boolean>;
  askSecret(question: string): Promise<string>;
}

/** One step that changes something, described before it happens. */
export interface Change {
  /** `read` for a step that only writes the user's own local files. */
  effect: Effect;
  /** An imperative phrase in lower case: `delete the tag "old"`. */
  summary: string;
  /** The alias of the instance that it changes. */
  instance?: string;
  /** Shown by --dry-run. Never holds a secret. */
  details?: unknown;
}

export async function withProgress<T>(ui: Ui, label: string, work: (progress: Progress) => Promise<T>) {
  const progress = ui.progress(label);
  try {
    return await work(progress);
  } finally {
    progress.stop();
  }
}

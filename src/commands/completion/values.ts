import { commandName, type Field, type RawInput } from '../../core/command.ts';
import type { Session } from '../../core/context.ts';
import { valueAt } from '../../core/json.ts';
import { oneLine } from '../../core/text.ts';
import { dispatch } from '../kit/dispatch.ts';
import type { Candidate } from './position.ts';

/** A prompt that hangs is worse than a short list. */
const patienceMs = 3000;

/** The command that lists each kind of value, and the fields of its rows that name and describe one. */
const sources: Record<
  NonNullable<Field['complete']>,
  [command: string, name: string, description: string]
> = {
  instance: ['instances list', 'alias', 'url'],
  workflow: ['workflows list', 'name', 'id'],
  tag: ['tags list', 'name', 'id'],
  credential: ['credentials list', 'name', 'type'],
  table: ['data-tables list', 'name', 'id'],
  template: ['templates list', 'name', 'summary'],
  trigger: ['trigger list', 'id', 'kind'],
};

/** The rows that came in time. A failure has no place to be told in the middle of a command line. */
async function rowsOf(command: string, given: RawInput, session: Session): Promise<unknown[]> {
  const rows: unknown[] = [];
  const spec = session.tree.commands.find((candidate) => commandName(candidate) === command);
  if (!spec) return rows;
  const input = spec.input.config ? { config: given.config } : {};
  const options = { instance: given.instance as string | undefined };
  try {
    const { result } = await dispatch(spec, input, {
      ...session,
      options,
      signal: AbortSignal.timeout(session.options.timeoutMs ?? patienceMs),
    });
    for await (const row of result as AsyncIterable<unknown>) rows.push(row);
  } catch {}
  return rows;
}

export async function namesOf(
  kind: keyof typeof sources,
  given: RawInput,
  session: Session,
): Promise<Candidate[]> {
  const [command, nameKey, descriptionKey] = sources[kind];
  const rows = await rowsOf(command, given, session);
  const textAt = (row: unknown, key: string) => String(valueAt(row, key) ?? '');
  const uses = new Map<string, number>();
  for (const row of rows) uses.set(textAt(row, nameKey), (uses.get(textAt(row, nameKey)) ?? 0) + 1);

  return rows.map((row) => {
    const name = textAt(row, nameKey);
    // Where the name would be ambiguous, be taken for a flag or not survive the trip, the id stands in.
    const isUsable = uses.get(name) === 1 && name === oneLine(name) && !name.startsWith('-');
    return isUsable
      ? { value: name, description: textAt(row, descriptionKey) }
      : { value: textAt(row, 'id'), description: name };
  });
}

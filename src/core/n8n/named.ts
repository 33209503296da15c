import { CliError } from '../errors.ts';
import { didYouMean } from '../suggest.ts';
import { someOf } from '../text.ts';

export interface Named {
  id: string;
  name: string;
}

export interface Kind {
  /** As a sentence names one: `data table`. */
  singular: string;
  /** The noun of the command tree: `data-tables`. */
  noun: string;
  /** The verb that shows them all, if that is not `list`. */
  listVerb?: string;
}

export const label = ({ name, id }: Named): string => `"${name}" (${id})`;

/** The one with this id, or else the only one with exactly this name. */
export function pickNamed<T extends Named>(
  items: readonly T[],
  reference: string,
  kind: Kind,
  alias: string,
): T {
  const byId = items.find((item) => item.id === reference);
  if (byId) return byId;

  // An accent typed on one system may be stored in its other Unicode form.
  const [match, ...others] = items.filter((item) => item.name.normalize() === reference.normalize());
  if (match && others.length === 0) return match;
  if (match) {
    const candidates = [match, ...others].map(({ id, name }) => ({ id, name }));
    throw new CliError(
      'usage',
      `${candidates.length} ${kind.singular}s on ${alias} are named "${reference}": ${someOf(
        candidates.map(({ id }) => id),
        20,
      )}.`,
      'Name the one you mean by its id.',
      { code: 'ambiguous', details: { candidates } },
    );
  }
  const names = items.map((item) => item.name);
  throw new CliError(
    'not_found',
    `There is no ${kind.singular} with the id or name "${reference}" on ${alias}.`,
    `${didYouMean(reference, names)}See \`n8nctl ${kind.noun} ${kind.listVerb ?? 'list'}\`.`,
  );
}

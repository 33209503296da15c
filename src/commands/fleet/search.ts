import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { take } from '../../core/streams.ts';
import type { Column } from '../../core/view.ts';
import { allWorkflows } from '../../core/workflows/lookup.ts';
import { type Criteria, type Match, workflowMatcher } from '../../core/workflows/search.ts';
import { stateOf } from '../../core/workflows/versions.ts';
import { paintStatus } from '../kit/render/status.ts';

interface Input extends Criteria {
  active: boolean | undefined;
  limit: number | undefined;
}

interface Row {
  id: string;
  name: string;
  active: boolean;
  state: string;
  matches: Match[];
}

async function* search(input: Input, ctx: Context): AsyncGenerator<Row> {
  const matchesOf = workflowMatcher(input);
  for await (const workflow of allWorkflows(await ctx.n8n())) {
    const { id, name, active } = workflow;
    const matches = input.active && !active ? [] : matchesOf(workflow);
    if (matches.length > 0) yield { id, name, active, state: stateOf(workflow), matches };
  }
}

export function run(input: Input, ctx: Context) {
  if (!(input.text || input.nodeType || input.credential || input.webhook)) {
    const hint = 'Give a text, --node-type, --credential or --webhook.';
    throw new CliError('usage', 'There is nothing to search for.', hint);
  }
  return take(search(input, ctx), input.limit);
}

function firstMatch({ matches }: Row): string {
  const { node, text, only } = matches[0] as Match;
  const more = matches.length > 1 ? ` (+${matches.length - 1})` : '';
  return `${node === null || node === text ? '' : `${node}: `}${text}${only ? ` (${only} only)` : ''}${more}`;
}

export const columns: Column<Row>[] = [
  { key: 'id' },
  { key: 'name' },
  { key: 'state', paint: paintStatus },
  { key: 'match', value: firstMatch },
];

export const empty = 'No workflows found.';

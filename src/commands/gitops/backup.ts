import type { Context } from '../../core/context.ts';
import { type BackupSummary, backUp } from '../../core/gitops/backup.ts';
import { count } from '../../core/text.ts';

type Result = BackupSummary & { path: string; dryRun: boolean };

export async function run({ out }: { out: string }, ctx: Context): Promise<Result> {
  const summary = await backUp(ctx, await ctx.n8n(), out);
  for (const { part, reason } of summary.gaps) ctx.ui.warn(`The backup has no ${part}. ${reason}`);
  return { path: out, dryRun: ctx.dryRun, ...summary };
}

export function view({ path, dryRun, counts }: Result): string {
  const { credentials = 0, ...rest } = counts;
  const parts = Object.entries(rest).map(([part, amount]) => count(amount, part.slice(0, -1)));
  const saved = `${parts.join(', ')}, and the names of ${count(credentials, 'credential')}`;
  return `${dryRun ? 'Dry run: would save' : 'Saved'} ${saved} in ${path}.`;
}

export const idOf = ({ path }: Result) => path;

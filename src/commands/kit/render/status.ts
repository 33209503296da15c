import type { Screen } from '../../../core/view.ts';

const good = /^(success|succeeded|published|ok|up)\b/;
const bad = /^(error|crashed|failed|interrupted)\b/;
const idle = /^(unpublished|archived|skipped|deduped|down)\b/;

/** One colour for each kind of status, in every view. */
export function paintStatus(status: string, { color }: Screen): string {
  if (good.test(status)) return color.green(status);
  if (bad.test(status)) return color.red(status);
  return idle.test(status) ? color.dim(status) : color.yellow(status);
}

import type { Context } from '../context.ts';
import type { Catalog } from '../nodes/catalog.ts';
import { locate } from './locate.ts';
import type { Finding } from './rules.ts';
import { parseFile, type Source } from './sources.ts';
import { validateWorkflow } from './validate.ts';

/** One repair can bring the next to light, as a corrected type does with its parameters. */
const mostRounds = 5;

const findingsIn = ({ workflows }: Source, catalog: Catalog): Finding[] =>
  workflows.flatMap(({ value, at }) =>
    validateWorkflow(value, catalog).map((finding) => ({ ...finding, path: [...at, ...finding.path] })),
  );

/** JSON is YAML too, so one way of writing serves both. Text that only gains brackets keeps its layout. */
function written(repair: unknown, former: string): string {
  return Array.isArray(repair) && former.startsWith('{') ? `[${former}]` : JSON.stringify(repair);
}

async function applyRepairs(text: string, file: string, findings: Finding[]) {
  const places = await locate(
    text,
    file,
    findings.map(({ path }) => path),
  );
  const edits = places.map((place, index) => ({ ...place, finding: findings[index] as Finding }));
  const applied: Finding[] = [];
  let result = '';
  let position = 0;
  for (const { start, end, finding } of edits.sort((a, b) => a.start - b.start)) {
    if (end === undefined || start < position) continue;
    const former = text.slice(start, end);
    // Text that comes from a side file has only that file's name here.
    if (typeof finding.repair === 'string' && /^\{?\s*["']?\$file\b/.test(former)) continue;
    result += text.slice(position, start) + written(finding.repair, former);
    position = end;
    applied.push(finding);
  }
  return { text: result + text.slice(position), applied };
}

/** Makes the repairs that have one safe answer, and leaves every other character as it is. */
export async function repairSource(
  original: Source & { text: string },
  catalog: Catalog,
  skipped: ReadonlySet<string>,
  ctx: Context,
) {
  let { text } = original;
  const check = (source: Source) =>
    findingsIn(source, catalog).filter(({ rule, severity }) => severity !== 'info' && !skipped.has(rule));
  let remaining = check(original);
  let fixed: Finding[] = [];
  for (let round = 0; round < mostRounds; round++) {
    const repairable = remaining.filter(({ repair }) => repair !== undefined);
    if (repairable.length === 0) break;
    const next = await applyRepairs(text, original.file, repairable);
    // A YAML layout that a flow value does not fit into is left alone.
    const source = await parseFile(original.file, next.text, ctx).catch(() => undefined);
    if (!source || next.applied.length === 0) break;
    text = next.text;
    fixed = fixed.concat(next.applied);
    remaining = check(source);
  }
  return { text, fixed, remaining };
}

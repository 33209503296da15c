import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { valueAt } from '../../core/json.ts';
import { openCatalog } from '../../core/nodes/catalog.ts';
import { Batch } from '../../core/validate/batch.ts';
import { reported } from '../../core/validate/gate.ts';
import { locate } from '../../core/validate/locate.ts';
import { parseSource, readSources, type Source } from '../../core/validate/sources.ts';
import { disabledRules, type RemoteSource, remoteSources } from './input.ts';
import { type FileReport, forGithub, forPeople, forSarif, type ReportedFinding } from './reports.ts';

interface Input {
  paths: string[] | undefined;
  data: string | undefined;
  remote: boolean | undefined;
  strict: boolean | undefined;
  disable: string[] | undefined;
}

async function* sourcesOf({ paths = [], data, remote }: Input, ctx: Context): AsyncGenerator<RemoteSource> {
  if (data !== undefined && (remote || paths.length > 0)) {
    throw new CliError('usage', '--data cannot go with paths or --remote.', 'Use one of them.');
  }
  if (data !== undefined) yield await parseSource('--data', data);
  else if (remote) yield* remoteSources(paths, ctx);
  else if (paths.length > 0) yield* readSources(paths, ctx);
  else
    throw new CliError(
      'usage',
      'There is nothing to validate.',
      'Name a file or a folder, or use --data or --remote.',
    );
}

function unreadable({ error, isOther }: NonNullable<Source['failure']>): ReportedFinding {
  const line = valueAt(error.details, 'line');
  return {
    rule: 'unreadable',
    severity: isOther ? 'info' : 'error',
    message: error.message,
    suggestion: error.hint,
    line: typeof line === 'number' ? line : 1,
  };
}

async function findingsOf(
  source: RemoteSource,
  batch: Batch,
  disabled: Set<string>,
): Promise<ReportedFinding[]> {
  const { file, text, workflows, failure, stored } = source;
  if (failure) return disabled.has('unreadable') ? [] : [unreadable(failure)];
  const found = workflows.flatMap(({ value, at }, index) => {
    const name = valueAt(value, 'name');
    const workflow = workflows.length > 1 ? (typeof name === 'string' && name) || `#${index + 1}` : undefined;
    return batch
      .check({ name: workflow ?? file, workflow: value, publishing: stored?.active ?? false })
      .filter(({ rule }) => !disabled.has(rule))
      .map((finding) => ({ finding, workflow, path: [...at, ...finding.path] }));
  });
  if (found.length === 0) return [];
  const paths = found.map(({ path }) => path);
  const places = text ? await locate(text, file, paths) : [];
  return found
    .map(({ finding, workflow }, index) => ({ finding, workflow, place: places[index] }))
    .sort((a, b) => (a.place?.start ?? 0) - (b.place?.start ?? 0))
    .map(({ finding, workflow, place }) => Object.assign(reported(finding), { workflow, line: place?.line }));
}

export const validate = defineHandler({
  async run(input: Input, ctx) {
    const disabled = disabledRules(input.disable);
    const batch = new Batch(openCatalog(ctx.folders));
    const reports: FileReport[] = [];
    for await (const source of sourcesOf(input, ctx)) {
      // With nothing else to check, a wrong path is bad usage and no finding.
      const isOnlyPath = input.paths?.length === 1 && input.paths[0] === source.file;
      if (isOnlyPath && source.failure?.error.code === 'file') throw source.failure.error;
      const findings = await findingsOf(source, batch, disabled);
      const fails = ({ severity }: ReportedFinding) =>
        severity === 'error' || (input.strict && severity === 'warning');
      if (findings.some(fails)) ctx.exitAs('failed');
      reports.push({ file: source.file, id: source.stored?.id, findings });
    }
    return reports;
  },
  view: forPeople,
  formats: { sarif: forSarif, github: forGithub },
  idOf: ({ file, id, findings }) =>
    findings.some(({ severity }) => severity !== 'info') ? (id ?? file) : null,
});

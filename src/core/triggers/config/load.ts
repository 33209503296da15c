import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { parseDocument } from '../../documents.ts';
import { CliError, fileError, systemCode } from '../../errors.ts';
import { stampOf } from '../../store/stamp.ts';
import { decodeText } from '../../store/user-files.ts';
import { refuseNewerFormat } from '../../store/versioned.ts';
import { didYouMean } from '../../suggest.ts';
import { count, someOf } from '../../text.ts';
import type { Place } from './place.ts';
import { type Problem, problemsOf } from './rules.ts';
import type { Config, Sink, Source } from './types.ts';

export interface Finding {
  severity: 'error' | 'warning';
  message: string;
  suggestion: string;
  line: number | undefined;
}

/** What the rules have let through: the fields of the checked types, without their defaults. */
type Written<T> = Partial<T> & Record<string, unknown>;
type WrittenConfig = Partial<Omit<Config, 'sources'>> & {
  dedupeWindowMs?: number;
  sources: Written<Source>[];
};

const editorFiles = ['*.swp', '*.swx', '*~', '.#*', '#*#', '.DS_Store', '*.part', '*.crdownload'];

const largestBytes = 1024 * 1024;

function readText(file: string): string {
  try {
    const stats = statSync(file);
    if (stats.size > largestBytes || stats.isCharacterDevice()) {
      const hint = 'Check that it is the right file, and move long commands into scripts.';
      throw new CliError('usage', `${file} is not a file of at most 1 MiB.`, hint, { code: 'too_large' });
    }
    return decodeText(readFileSync(file), file).replace(/\r\n?/g, '\n');
  } catch (error) {
    if (systemCode(error) !== 'ENOENT') throw fileError(error, `read ${file}`);
    const hint = 'Write one with `n8nctl trigger init`, or name another with --config.';
    throw new CliError('usage', `There is no trigger file at ${file}.`, hint, { code: 'no_config' });
  }
}

/** YAML reads a pattern such as `* * * * *` as an alias, and its own message would speak of that. */
async function parse(file: string): Promise<unknown> {
  const text = readText(file);
  try {
    return await parseDocument(text, file);
  } catch (error) {
    const line = text.split('\n').findIndex((row) => /^[^#]*\bcron:\s+[*@]/.test(row)) + 1;
    if (line === 0) throw error;
    const message = `${file} is not valid YAML at line ${line}: a pattern that starts with * or @ needs quotes.`;
    const extras = { code: 'unreadable', details: { line } };
    throw new CliError('usage', message, 'Write it as cron: "*/5 * * * *".', extras);
  }
}

/** Words each problem with its place and line. */
export async function locate(file: string, problems: Problem[], severity: Finding['severity']) {
  if (problems.length === 0) return [];
  const yaml = await import('yaml');
  const lineCounter = new yaml.LineCounter();
  const document = yaml.parseDocument(readText(file), { lineCounter });

  function lineOf(at: string[]): number {
    if (at.length === 0) return 1;
    const parent = document.getIn(at.slice(0, -1), true);
    const node = yaml.isMap(parent)
      ? parent.items.find(({ key }) => String(key) === at.at(-1))?.key
      : document.getIn(at, true);
    return yaml.isNode(node) && node.range
      ? lineCounter.linePos(node.range[0]).line
      : lineOf(at.slice(0, -1));
  }

  return problems
    .map(({ at, message, suggestion }) => {
      const place = at.join('.').replace(/^sources\.(\d+)/, 'sources[$1]') || 'The file';
      return { severity, message: `${place} ${message}.`, suggestion: suggestion.trim(), line: lineOf(at) };
    })
    .sort((a, b) => a.line - b.line);
}

function withDefaults(written: WrittenConfig, place: Place): Omit<Config, 'stamp'> {
  const absolute = (path: unknown = '.') =>
    resolve(dirname(place.file), String(path).replace(/^~(?=\/|$)/, homedir));

  function sinkOf(sink: Written<Sink>, prompt: unknown): Sink {
    const timeoutMs = sink.kind === 'http' ? 30_000 : 600_000;
    const defaults = { timeoutMs, expectExitCode: 0, captureChars: 4000, prompt };
    const program = String(sink.program).includes('/') ? absolute(sink.program) : sink.program;
    return { ...defaults, ...sink, program, cwd: absolute(sink.cwd) } as Sink;
  }

  function sourceOf(source: Written<Source>): Source {
    const { prompt, onFailure, onSuccess } = source;
    const defaults = {
      enabled: true,
      overlap: source.cron || source.every ? 'skip' : 'queue',
      catchUp: 'one',
      catchUpLimit: 20,
      maxBodyBytes: 64 * 1024,
      dedupeWindowMs: written.dedupeWindowMs ?? 60_000,
      debounceMs: 1500,
      ignore: ['.git', 'node_modules', ...editorFiles],
    };
    return {
      ...defaults,
      ...source,
      path: absolute(source.path),
      sink: sinkOf((source.sink ?? source) as Written<Sink>, prompt),
      onFailure: onFailure && sinkOf(onFailure as Written<Sink>, prompt),
      onSuccess: onSuccess && sinkOf(onSuccess as Written<Sink>, prompt),
    } as Source;
  }

  return {
    file: place.file,
    ownFolder: place.ownFolder,
    stateDir: written.stateDir ? absolute(written.stateDir) : place.ownFolder,
    concurrency: written.concurrency ?? 2,
    queueLimit: written.queueLimit ?? 10_000,
    keepRuns: written.keepRuns ?? 200,
    sources: new Map(written.sources.map(sourceOf).map((source) => [source.id, source])),
  };
}

/** The console asks every second. */
let latest: Config | undefined;

/** A file that breaks a rule fails with the code `invalid_config`, and its findings as the details. */
export async function loadConfig(place: Place): Promise<Config> {
  const { file } = place;
  const stamp = stampOf(file);
  if (latest?.stamp === stamp && latest.file === file && latest.ownFolder === place.ownFolder) return latest;
  const document = await parse(file);
  refuseNewerFormat(document, 1, file);

  const problems = problemsOf(document);
  if (problems.length === 0) {
    latest = { ...withDefaults(document as WrittenConfig, place), stamp };
    return latest;
  }

  const findings = await locate(file, problems, 'error');
  const { line, message, suggestion } = findings[0] as Finding;
  const rest = findings.length - 1;
  const more = rest > 0 ? ` \`n8nctl trigger validate\` lists ${count(rest, 'more problem')}.` : '';
  throw new CliError('usage', `${file}:${line}: ${message}`, suggestion + more, {
    code: 'invalid_config',
    details: findings,
  });
}

export function findSource(config: Config, id: string): Source {
  const source = config.sources.get(id);
  if (source) return source;
  const ids = [...config.sources.keys()];
  const hint = ids.length > 0 ? `${didYouMean(id, ids)}It has ${someOf(ids)}.` : 'Add the source to it.';
  throw new CliError('not_found', `${config.file} has no source "${id}".`, hint);
}

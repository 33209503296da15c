import { CliError } from '../errors.ts';
import { isObject, tryParseJson } from '../json.ts';
import { refuseNewerFormat } from '../store/versioned.ts';
import type { NodePackage, NodeType, Parameter, TypeSummary, Variant } from './types.ts';

// A catalog file is JSON Lines: a header that lists every type, then one line for each type, in that order.
// Only the lines that are needed get parsed.

const formatVersion = 1;

interface Header {
  version: number;
  origin: string;
  packages: { name: string; version: string; types: TypeSummary[] }[];
}

/** Versions share most of their parameters, so each is stored once and named by its position. */
interface Line {
  exactVersions?: true;
  variants: Variant<number>[];
  parameters: Parameter[];
}

export interface StoredPackage {
  name: string;
  version: string;
  types: { summary: TypeSummary; load(): NodeType }[];
}

function toLine({ exactVersions, variants }: NodeType): Line {
  const parameters: Parameter[] = [];
  const positions = new Map<string, number>();
  const positionOf = (parameter: Parameter) => {
    const key = JSON.stringify(parameter);
    if (!positions.has(key)) positions.set(key, parameters.push(parameter) - 1);
    return positions.get(key) as number;
  };
  const stored = variants.map((variant) => ({ ...variant, parameters: variant.parameters.map(positionOf) }));
  return { exactVersions, variants: stored, parameters };
}

function fromLine(summary: TypeSummary, { exactVersions, variants, parameters }: Line): NodeType {
  const whole = variants.map((variant) => ({
    ...variant,
    parameters: variant.parameters.map((position) => parameters[position] as Parameter),
  }));
  return { ...summary, exactVersions, variants: whole };
}

export function formatCatalog(origin: string, packages: NodePackage[]): string {
  const summaryOf = ({ variants, exactVersions, ...summary }: NodeType) => summary;
  const header: Header = {
    version: formatVersion,
    origin,
    packages: packages.map((item) => ({ ...item, types: item.types.map(summaryOf) })),
  };
  const lines = [header, ...packages.flatMap(({ types }) => types.map(toLine))];
  return lines.map((line) => `${JSON.stringify(line)}\n`).join('');
}

export function parseCatalog(bytes: Buffer, path: string): StoredPackage[] {
  const damaged = () =>
    new CliError(
      'usage',
      `The node catalog ${path} is damaged.`,
      'Remove it with `n8nctl nodes update --reset`.',
    );
  let position = 0;
  function nextLine(): () => unknown {
    const start = position;
    const end = bytes.indexOf(10, start);
    if (end < 0) throw damaged();
    position = end + 1;
    return () => {
      const value = tryParseJson(bytes.toString('utf8', start, end));
      if (!isObject(value)) throw damaged();
      return value;
    };
  }

  const header = nextLine()() as Header;
  refuseNewerFormat(header, formatVersion, path);
  if (!Array.isArray(header.packages)) throw damaged();
  return header.packages.map(({ name, version, types }) => ({
    name,
    version,
    types: types.map((summary) => {
      const read = nextLine();
      return { summary, load: () => fromLine(summary, read() as Line) };
    }),
  }));
}

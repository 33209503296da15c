import { deflateSync, inflateSync } from 'node:zlib';
import { CliError } from '../errors.ts';
import { tryParseJson } from '../json.ts';
import { refuseNewerFormat } from '../store/versioned.ts';
import type { NodePackage, NodeType, Parameter, TypeSummary, Variant } from './types.ts';

// A catalog file starts with one line of JSON that states its origin and lists every type. A block of
// compressed JSON follows for each type, in that order, and is only unpacked when the type is needed.

const formatVersion = 1;

interface Header {
  version: number;
  origin: string;
  packages: { name: string; version: string; types: TypeSummary[] }[];
  /** The length of each block in bytes. */
  blocks: number[];
}

/** Versions share most of their parameters, so each is stored once and named by its position. */
interface Block {
  exactVersions?: true;
  variants: Variant<number>[];
  parameters: Parameter[];
}

export interface StoredPackage {
  name: string;
  version: string;
  types: { summary: TypeSummary; load(): NodeType }[];
}

function toBlock({ exactVersions, variants }: NodeType): Block {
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

function fromBlock(summary: TypeSummary, { exactVersions, variants, parameters }: Block): NodeType {
  const whole = variants.map(({ versions, inputs, outputs, credentials, parameters: positions }) => ({
    versions,
    inputs,
    outputs,
    credentials,
    parameters: positions.map((position) => parameters[position] as Parameter),
  }));
  return { ...summary, exactVersions, variants: whole };
}

export function formatCatalog(origin: string, packages: NodePackage[]): Buffer {
  const summaryOf = ({ variants, exactVersions, ...summary }: NodeType) => summary;
  const blocks = packages.flatMap(({ types }) =>
    types.map((type) => deflateSync(JSON.stringify(toBlock(type)))),
  );
  const header: Header = {
    version: formatVersion,
    origin,
    packages: packages.map((item) => ({ ...item, types: item.types.map(summaryOf) })),
    blocks: blocks.map(({ length }) => length),
  };
  return Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), ...blocks]);
}

export function parseCatalog(bytes: Buffer, path: string): StoredPackage[] {
  const damaged = () =>
    new CliError(
      'usage',
      `The node catalog ${path} is damaged.`,
      'Remove it with `n8nctl nodes update --reset`.',
    );
  let position = bytes.indexOf('\n') + 1;
  const header = tryParseJson(bytes.toString('utf8', 0, position)) as Header | undefined;
  refuseNewerFormat(header, formatVersion, path);
  if (!Array.isArray(header?.packages) || !Array.isArray(header.blocks)) throw damaged();

  function unpack(start: number, end: number): Block {
    try {
      return JSON.parse(inflateSync(bytes.subarray(start, end)).toString());
    } catch {
      throw damaged();
    }
  }
  let block = 0;
  return header.packages.map(({ name, version, types }) => ({
    name,
    version,
    types: types.map((summary) => {
      const start = position;
      const end = start + (header.blocks[block++] as number);
      position = end;
      return { summary, load: () => fromBlock(summary, unpack(start, end)) };
    }),
  }));
}

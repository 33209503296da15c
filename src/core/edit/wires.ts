import { CliError } from '../errors.ts';
import { isObject, setOwn } from '../json.ts';
import type { Connection, Connections } from '../workflows/types.ts';
import type { Wire } from './operations.ts';

/** n8n 1.x stores connections of any shape. */
export function refuseMisshapen(connections: Connections): void {
  const isOutput = (links: unknown) => links === null || (Array.isArray(links) && links.every(isObject));
  const arePorts = (ports: unknown) =>
    isObject(ports) &&
    Object.values(ports).every((outputs) => Array.isArray(outputs) && outputs.every(isOutput));
  const broken = Object.keys(connections).find((name) => !arePorts(connections[name]));
  if (broken === undefined) return;
  throw new CliError(
    'failed',
    `The stored connections of "${broken}" are not in n8n's format.`,
    'Correct them in a copy from `n8nctl workflows get`, and save it with `workflows update`.',
    { code: 'invalid_workflow' },
  );
}

const portsOf = (connections: Connections, name: string) =>
  Object.hasOwn(connections, name) ? connections[name] : undefined;

export function connect(
  connections: Connections,
  { from, to, output = 0, input = 0, type = 'main' }: Wire,
): void {
  const ports = portsOf(connections, from) ?? {};
  const outputs = Object.hasOwn(ports, type) ? (ports[type] ?? []) : [];
  setOwn(connections, from, ports);
  setOwn(ports, type, outputs);
  while (outputs.length <= output) outputs.push([]);
  const links = outputs[output] ?? [];
  if (!links.some((link) => link.node === to && link.index === input))
    outputs[output] = [...links, { node: to, type, index: input }];
}

/** Takes links out and counts them. An output that is left empty keeps its place, or later ones would shift. */
function removeLinks(
  ports: Connections[string],
  matches: (link: Connection, type: string, output: number) => boolean,
): number {
  let removed = 0;
  for (const [type, outputs] of Object.entries(ports)) {
    for (const [output, links] of outputs.entries()) {
      if (!links) continue;
      const kept = links.filter((link) => !matches(link, type, output));
      removed += links.length - kept.length;
      outputs[output] = kept;
    }
  }
  return removed;
}

/** Where the wire leaves out its output, input or type, any fits. */
export function disconnect(connections: Connections, wire: Wire): void {
  const matches = (link: Connection, type: string, output: number) =>
    link.node === wire.to &&
    (wire.type ?? type) === type &&
    (wire.output ?? output) === output &&
    (wire.input ?? link.index) === link.index;
  if (removeLinks(portsOf(connections, wire.from) ?? {}, matches) > 0) return;
  throw new CliError(
    'not_found',
    `"${wire.from}" has no such connection to "${wire.to}".`,
    'See `n8nctl workflows graph`.',
  );
}

export function detach(connections: Connections, name: string): void {
  delete connections[name];
  for (const ports of Object.values(connections)) removeLinks(ports, (link) => link.node === name);
}

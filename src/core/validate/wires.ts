import type { Port } from '../nodes/types.ts';
import { count } from '../text.ts';
import { pathOfWire, type Vertex, type Wire } from './graph.ts';
import { error, type Finding, type Problem, type Report, toFinding, warning } from './rules.ts';

const ofType = <T extends { type: string }>(items: readonly T[], type: string) =>
  items.filter((item) => item.type === type);
const typesOf = (ports: Port[]) => [...new Set(ports.map(({ type }) => type))].join(' or ');
const numbered = (ports: Port[]) =>
  ports
    .slice(0, 20)
    .map(({ label }, index) => (label ? `${index} (${label})` : index))
    .join(', ');

function amountOf(ports: Port[], type: string): number {
  let amount = 0;
  for (let at = 0; at < ports.length; at++) if (ports[at]?.type === type) amount++;
  return amount;
}

function sourceProblem({ from, to, type, output }: Wire, isLive: boolean): Problem | undefined {
  if (!from.outputs || output < amountOf(from.outputs, type)) return undefined;
  const offered = ofType(from.outputs, type);
  if (offered.length > 0 || from.outputs.length === 0) {
    const message = `The node has ${count(offered.length, 'output')}, so output ${output} never sends items to "${to.node.name}".`;
    const choice = offered.length > 0 ? `Use output ${numbered(offered)}. ` : '';
    return warning(
      'output-index',
      message,
      `${choice}An error output needs "onError": "continueErrorOutput".`,
    );
  }
  // n8n passes over a type that it does not know, and over one left from an earlier setting of the node.
  const fails =
    isLive && /^(main$|ai_)/.test(type) && from.variant?.outputs !== 'computed' && !from.isGuessed;
  const message = `The connection to "${to.node.name}" is of type ${type}, but the node gives ${typesOf(from.outputs)}.`;
  const hasToolForm = type === 'ai_tool' && from.known?.derived?.includes('Tool');
  const suggestion = hasToolForm
    ? `Use the node type ${from.node.type}Tool.`
    : `Connect it as ${typesOf(from.outputs)}, both in the key and in "type".`;
  return (fails ? error : warning)('connection-type', message, suggestion);
}

function targetProblem({ to, type, input }: Wire): Problem | undefined {
  if (!to.inputs || input < amountOf(to.inputs, type)) return undefined;
  const taken = ofType(to.inputs, type);
  if (taken.length === 0) {
    const message = `"${to.node.name}" has no ${type} input, so this connection does not feed it.`;
    const other = to.inputs.length > 0 ? `Its inputs are ${typesOf(to.inputs)}.` : 'Remove the connection.';
    return warning(
      'connection-type',
      message,
      type === 'ai_outputParser' ? 'Set its hasOutputParser to true.' : other,
    );
  }
  if (type !== 'main') return undefined;
  const message = `"${to.node.name}" has ${count(taken.length, 'input')}, and the connection enters input ${input}.`;
  return warning('input-index', message, `Set "index" to ${numbered(taken)}.`);
}

export function checkWires(vertex: Vertex, reached: Set<Vertex>, findings: Finding[]): void {
  for (const wire of vertex.outgoing) {
    if (wire.to.node.disabled) continue;
    const node = vertex.node.name;
    const problem = sourceProblem(wire, reached.has(wire.to)) ?? targetProblem(wire);
    if (problem) findings.push(toFinding(problem, node, pathOfWire(wire)));
    else if (wire.inputType !== wire.type) {
      const message = `The connection to "${wire.to.node.name}" is listed under ${wire.type}, but its "type" is ${wire.inputType}.`;
      const mismatch = warning('connection-type', message, `Set "type" to "${wire.type}".`, wire.type);
      findings.push(toFinding(mismatch, node, [...pathOfWire(wire), 'type']));
    }
  }
}

export function checkSubNodes({ inputs = [], incoming }: Vertex, report: Report): void {
  if (amountOf(inputs, 'main') === inputs.length) return;
  for (const type of new Set(inputs.map((port) => port.type))) {
    if (type === 'main') continue;
    const ports = ofType(inputs, type);
    const wires = ofType(incoming, type).filter(({ from }) => !from.node.disabled);
    for (const [index, port] of ports.entries()) {
      if (!port.required || wires.some(({ input }) => input === index)) continue;
      const message = `The node needs an enabled ${port.label ?? type} sub-node, and has none.`;
      report([], error('sub-node', message, `Connect one to it with type ${type} and index ${index}.`));
    }
    const sources = new Set(wires.map(({ from }) => from)).size;
    if (sources > ports.length && ports.every(({ single }) => single)) {
      const message = `The node takes ${count(ports.length, `${type} sub-node`)}, and has ${sources}.`;
      report([], error('sub-node', message, 'Disconnect or disable the others.'));
    }
  }
}

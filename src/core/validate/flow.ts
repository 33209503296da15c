import { count } from '../text.ts';
import { cycles, is, reach, type Vertex } from './graph.ts';
import { error, type Finding, toFinding, warning } from './rules.ts';

const isSubNodeWire = ({ type }: { type: string }) => type !== 'main';

/** Sub-nodes point at their parent, so they are reached backwards. */
function activatedBy({ incoming, predecessors, successors }: Vertex): Vertex[] {
  if (incoming.length === predecessors.length) return successors;
  return successors.concat(incoming.filter(isSubNodeWire).map(({ from }) => from));
}

const isActivated = (vertex: Vertex) => vertex.predecessors.length > 0 || vertex.outgoing.some(isSubNodeWire);

export function isTrigger(vertex: Vertex): boolean {
  if (vertex.known) return vertex.known.trigger === true || is(vertex, 'start');
  return /trigger|webhook/i.test(vertex.node.type) && !isActivated(vertex);
}

function reportNoTrigger(steps: Vertex[], triggers: Vertex[], findings: Finding[]): void {
  if (triggers.some(({ node }) => !node.disabled)) return;
  const couldBeOne = steps.some((vertex) => !vertex.known && !isActivated(vertex));
  const problem =
    triggers.length > 0
      ? warning(
          'no-trigger',
          'Every trigger is disabled, so the workflow cannot be published.',
          'Enable one.',
        )
      : (couldBeOne ? warning : error)(
          'no-trigger',
          'The workflow has no trigger, so nothing starts it.',
          'Add one, such as n8n-nodes-base.webhook, scheduleTrigger, manualTrigger or executeWorkflowTrigger.',
        );
  findings.push(toFinding(problem, undefined, ['nodes']));
}

/** One finding for each part that is cut off, at its first node. */
function reportUnreachable(steps: Vertex[], reached: Set<Vertex>): void {
  const covered = new Set(reached);
  const cutOff = steps.filter((vertex) => !reached.has(vertex));
  for (const head of [...cutOff.filter((vertex) => !isActivated(vertex)), ...cutOff]) {
    const before = covered.size;
    const others = reach([head], activatedBy, covered).size - before - 1;
    // Disabling a node is how people park it, and what follows it.
    if (others < 0 || head.node.disabled) continue;
    const subject = others > 0 ? `this node or the ${count(others, 'node')} behind it` : 'this node';
    head.report([], warning('unreachable', `No trigger leads to ${subject}.`, 'Connect it, or remove it.'));
  }
}

/** Gives the nodes that a run can get to. Without a trigger, that is taken to be all of them. */
export function checkReach(vertices: Vertex[], findings: Finding[]): Set<Vertex> {
  const steps = vertices.filter((vertex) => !is(vertex, 'stickyNote'));
  const triggers = steps.filter(isTrigger);
  reportNoTrigger(steps, triggers, findings);
  if (triggers.length === 0) return new Set(steps);
  const reached = reach(triggers, activatedBy);
  if (steps.some((vertex) => !reached.has(vertex))) reportUnreachable(steps, reached);
  return reached;
}

export function checkLoops(vertices: Vertex[]): void {
  const loops = vertices.filter((vertex) => is(vertex, 'splitInBatches') && !vertex.node.disabled);
  if (loops.length === 0) return;
  const standIns = cycles(vertices);
  for (const loop of loops) {
    const loopOutput = (loop.node.typeVersion ?? 3) >= 3 ? 1 : 0;
    const returning = loop.outgoing.filter(({ to }) => standIns.get(to) === standIns.get(loop));
    if (returning.some(({ output }) => output === loopOutput)) continue;
    const suggestion =
      returning.length > 0
        ? `The outputs look swapped: "loop" is output ${loopOutput}, and "done" is the other.`
        : `Connect the last node on output ${loopOutput} back to this one.`;
    const message =
      'Nothing leads from the loop output back to this node, so only the first batch is handled.';
    loop.report([], warning('loop-not-closed', message, suggestion));
  }
}

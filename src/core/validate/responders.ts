import { isExpression } from '../nodes/scope.ts';
import { is, predecessors, reach, successors, type Vertex } from './graph.ts';
import { error, warning } from './rules.ts';

const modePath = ['parameters', 'responseMode'];
const modeOf = ({ node }: Vertex) => node.parameters?.responseMode ?? 'onReceived';
const isEnabled = ({ node }: Vertex) => !node.disabled;
const versionOf = ({ node }: Vertex) => node.typeVersion ?? 1;

/** n8n pairs a webhook or a form with the Respond to Webhook nodes that come after it. */
export function checkResponders(vertices: Vertex[]): void {
  const responders = vertices.filter((vertex) => is(vertex, 'respondToWebhook'));
  const listeners = vertices.filter(
    (vertex) => (is(vertex, 'webhook') || is(vertex, 'formTrigger')) && isEnabled(vertex),
  );
  if (listeners.length + responders.length === 0) return;
  const waits = vertices.filter((vertex) => is(vertex, 'wait') && modeOf(vertex) === 'responseNode');
  const ownedByWait = reach(waits, successors);
  const answered = reach(responders, predecessors);
  const answeredFirst = reach(
    responders.filter((vertex) => isEnabled(vertex) && !ownedByWait.has(vertex)),
    predecessors,
  );

  for (const listener of listeners) {
    const mode = modeOf(listener);
    if (isExpression(mode) || mode === 'streaming') continue;
    const isForm = is(listener, 'formTrigger');
    // Version 1 of both nodes runs without checking, and then answers wrongly.
    const level = versionOf(listener) >= 2 ? error : warning;
    if (isForm && versionOf(listener) > 2.1 && answeredFirst.has(listener)) {
      const message = 'From version 2.2 on, a form fails if a Respond to Webhook node follows it.';
      listener.report(
        [],
        error('responder-unused', message, 'End with a Form node whose operation is "completion".'),
      );
    } else if (mode === 'responseNode' && !answered.has(listener)) {
      const message = 'responseMode is "responseNode", but no Respond to Webhook node follows.';
      const suggestion = 'Connect a respondToWebhook node, or set responseMode to "lastNode".';
      listener.report(modePath, level('responder-missing', message, suggestion));
    } else if (mode !== 'responseNode' && answeredFirst.has(listener)) {
      const message = 'A Respond to Webhook node follows, but responseMode is not "responseNode".';
      const suggestion = 'Set responseMode to "responseNode", or remove that node.';
      listener.report(modePath, level('responder-unused', message, suggestion));
    }
  }

  if (responders.length === 0) return;
  const callers = vertices.filter(({ node }) => /\.(webhook|formTrigger|chatTrigger|wait)$/.test(node.type));
  const called = reach(callers, successors);
  for (const responder of responders) {
    if (called.has(responder) || !isEnabled(responder) || responder.incoming.length === 0) continue;
    const message = 'No webhook comes before this node, so it has no request to answer.';
    responder.report(
      [],
      warning('responder-unused', message, 'Start from a Webhook node, or remove this one.'),
    );
  }
}

import { isObject } from '../json.ts';
import { referencesOf } from './references.ts';
import type { Workflow, WorkflowNode } from './types.ts';
import { isDraftAhead, liveGraph } from './versions.ts';
import { describeRoute, isParameter, webhookRoutes } from './webhooks.ts';

/** A workflow must meet every criterion that is given. */
export interface Criteria {
  text?: string | undefined;
  nodeType?: string | undefined;
  credential?: string | undefined;
  webhook?: string | undefined;
}

export interface Match {
  /** Null for the workflow's own name. */
  node: string | null;
  /** Such as `type` or `parameters.url`. */
  field: string;
  text: string;
  /** Set where the live version and the draft differ in it. */
  only?: 'draft' | 'live';
}

type Finder = (nodes: WorkflowNode[], workflow: Workflow) => Match[];

const fold = (text: string) => text.normalize().toLowerCase();
const margin = 30;

function textFinder(text: string): Finder {
  const needle = fold(text);
  return (nodes, workflow) => {
    const matches: Match[] = [];
    function visit(node: string | null, field: string, value: unknown): void {
      if (Array.isArray(value) || isObject(value)) {
        for (const [key, child] of Object.entries(value)) visit(node, `${field}.${key}`, child);
        return;
      }
      const whole = typeof value === 'string' || typeof value === 'number' ? String(value).normalize() : '';
      const at = whole.toLowerCase().indexOf(needle);
      if (at < 0) return;
      const [from, to] = [Math.max(at - margin, 0), at + needle.length + margin];
      const excerpt = whole.slice(from, to).replace(/\s+/g, ' ');
      matches.push({ node, field, text: `${from > 0 ? '…' : ''}${excerpt}${to < whole.length ? '…' : ''}` });
    }
    visit(null, 'name', workflow.name);
    for (const node of nodes) {
      for (const field of ['name', 'notes', 'parameters']) visit(node.name, field, node[field]);
    }
    return matches;
  };
}

/** The whole type, or its last part: `code` is not meant to find `toolCode`. */
function typeFinder(type: string): Finder {
  const wanted = fold(type).replaceAll(' ', '');
  return (nodes) =>
    nodes
      .filter((node) => fold(node.type) === wanted || fold(node.type).endsWith(`.${wanted}`))
      .map((node) => ({ node: node.name, field: 'type', text: node.type }));
}

function credentialFinder(credential: string): Finder {
  return (nodes) =>
    referencesOf({ nodes })
      .filter(({ kind }) => kind === 'credential')
      .filter(
        ({ id, name = '', key }) => id === credential || [name, key].map(fold).includes(fold(credential)),
      )
      .map(({ node, key, name, id }) => ({
        node: node?.name ?? null,
        field: `credentials.${key}`,
        text: name ?? String(id),
      }));
}

/** Takes part of a path, or a URL as a caller has it, with values in place of the parameters. */
function webhookFinder(given: string): Finder {
  const wanted = fold(given)
    .replace(/^(.*?\/)?webhook(-test)?\/|[?#].*/g, '')
    .replace(/^\/|\/$/g, '');
  const words = wanted.split('/');
  function serves(path: string): boolean {
    const segments = path.split('/');
    return (
      segments.length === words.length &&
      segments.every((one, index) => one === words[index] || isParameter(one))
    );
  }
  return (nodes, { id }) =>
    webhookRoutes({ nodes }, id)
      .filter(({ path }) => fold(path).includes(wanted) || serves(fold(path)))
      .map((route) => ({ node: route.node.name, field: 'webhook', text: describeRoute(route) }));
}

/** Gives a function that finds the matches in a workflow's draft and live version; none unless all criteria are met. */
export function workflowMatcher({
  text,
  nodeType,
  credential,
  webhook,
}: Criteria): (workflow: Workflow) => Match[] {
  const finders = [
    text && textFinder(text),
    nodeType && typeFinder(nodeType),
    credential && credentialFinder(credential),
    webhook && webhookFinder(webhook),
  ].filter((finder) => typeof finder === 'function');

  return (workflow) => {
    function matchesIn(nodes: WorkflowNode[]): Match[] {
      const found = finders.map((find) => find(nodes, workflow));
      return found.every(({ length }) => length > 0) ? found.flat() : [];
    }
    const draft = matchesIn(workflow.nodes);
    if (!isDraftAhead(workflow)) return draft;
    const live = matchesIn(liveGraph(workflow)?.nodes ?? []);
    const keysOf = (matches: Match[]) => new Set(matches.map((match) => JSON.stringify(match)));
    const [inDraft, inLive] = [keysOf(draft), keysOf(live)];
    return [
      ...draft.map(
        (match): Match => (inLive.has(JSON.stringify(match)) ? match : { ...match, only: 'draft' }),
      ),
      ...live
        .filter((match) => !inDraft.has(JSON.stringify(match)))
        .map((match): Match => ({ ...match, only: 'live' })),
    ];
  };
}

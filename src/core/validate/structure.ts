import type { ErrorObject } from 'ajv';
import { valueAt } from '../json.ts';
import type { WorkflowNode } from '../workflows/types.ts';
import { error, type Finding, type Path, pathText, toFinding } from './rules.ts';
import hasShape from './workflow.schema.json?validator';

const connectionShape = 'Write {"Source": {"main": [[{"node": "Target", "type": "main", "index": 0}]]}}.';
const nodeShape = 'A node is {"name", "type", "typeVersion": 1, "position": [0, 0], "parameters": {}}.';

function shapeFinding(workflow: unknown, { instancePath, keyword, message }: ErrorObject): Finding {
  const keys = instancePath.split('/').slice(1);
  const isNode = keys[0] === 'nodes';
  const path: Path = keys.map((key, depth) =>
    /^\d+$/.test(key) && (isNode || depth > 2)
      ? Number(key)
      : key.replaceAll('~1', '/').replaceAll('~0', '~'),
  );
  const node = isNode ? valueAt(workflow, `nodes.${path[1]}.name`) : path[1];
  const fault = keyword === 'pattern' ? 'must not be empty' : message?.replace(',null', '');
  const suggestion = isNode ? nodeShape : keys[0] === 'connections' ? connectionShape : 'See `n8nctl guide`.';
  return {
    ...error('structure', `${pathText(path) || 'The workflow'} ${fault}.`, suggestion),
    node: typeof node === 'string' && node ? node : undefined,
    path,
  };
}

/** The other checks rely on the shape, so they only run where this finds nothing. */
export const checkShape = (workflow: unknown): Finding[] =>
  hasShape(workflow) ? [] : (hasShape.errors ?? []).map((fault) => shapeFinding(workflow, fault));

export function checkUniqueness(nodes: readonly WorkflowNode[]): Finding[] {
  const findings: Finding[] = [];
  const names = new Set<string>();
  const owners = new Map<string, string>();
  nodes.forEach(({ id, name }, index) => {
    if (names.has(name)) {
      const suggestion = 'Rename one of them, also in the connections and expressions that mean it.';
      const problem = error('duplicate-name', `Two nodes are named "${name}".`, suggestion);
      findings.push(toFinding(problem, name, ['nodes', index, 'name']));
    }
    names.add(name);
    if (!id) return;
    if (owners.has(id)) {
      const message = `The node has the same id as "${owners.get(id)}".`;
      const problem = error('duplicate-id', message, 'Give it an id of its own.', crypto.randomUUID());
      findings.push(toFinding(problem, name, ['nodes', index, 'id']));
    } else owners.set(id, name);
  });
  return findings;
}

import type { Catalog } from '../nodes/catalog.ts';
import type { WorkflowDocument } from '../workflows/types.ts';
import { isComputed, isWebhook, webhookRoutes } from '../workflows/webhooks.ts';
import { error, type Finding, info, toFinding, warning } from './rules.ts';
import { validateWorkflow } from './validate.ts';

export interface Candidate {
  /** How findings on other workflows name this one: its file, or its own name. */
  name: string;
  workflow: unknown;
  publishing: boolean;
}

interface Claim {
  owner: Pick<Candidate, 'name' | 'publishing'>;
  node: string;
}

/** Validates workflows one after another, and remembers only the webhook routes of the earlier ones. */
export class Batch {
  private readonly catalog: Catalog;
  private readonly claims = new Map<string, Claim>();
  private size = 0;

  constructor(catalog: Catalog) {
    this.catalog = catalog;
  }

  check({ workflow, name, publishing }: Candidate): Finding[] {
    const findings = validateWorkflow(workflow, this.catalog);
    if (findings[0]?.rule === 'structure') return findings;
    return findings.concat(this.claimRoutes(workflow as WorkflowDocument, { name, publishing }));
  }

  private claimRoutes({ nodes }: WorkflowDocument, owner: Claim['owner']): Finding[] {
    if (!nodes.some(isWebhook)) return [];
    return nodes.flatMap((node, index) => {
      if (!isWebhook(node) || typeof (node.parameters?.path ?? '') !== 'string') return [];
      const { path, httpMethod, multipleMethods } = node.parameters ?? {};
      if ([httpMethod ?? ''].flat().some((method) => typeof method !== 'string')) return [];
      // A webhook without an id gets a new one when it is saved.
      const webhookId = typeof node.webhookId === 'string' ? node.webhookId : `new-${this.size++}`;
      const { name, type, disabled } = node;
      const saved = { name, type, disabled, webhookId, parameters: { path, httpMethod, multipleMethods } };
      const [route] = webhookRoutes({ nodes: [saved] }, '');
      if (!route || isComputed(route)) return [];
      return [...new Set(route.methods)].flatMap((method) => {
        const problem = this.claim(`${method} /webhook/${route.path}`, { owner, node: node.name });
        return problem ? toFinding(problem, node.name, ['nodes', index, 'parameters', 'path']) : [];
      });
    });
  }

  private claim(route: string, claim: Claim) {
    const earlier = this.claims.get(route);
    if (!earlier?.owner.publishing) this.claims.set(route, claim);
    if (!earlier) return undefined;
    if (earlier.owner === claim.owner) {
      const message = `"${earlier.node}" also listens on ${route}, and only one of them gets the requests.`;
      return warning('webhook-conflict', message, 'Change the path or the method of one.');
    }
    const level = earlier.owner.publishing && claim.owner.publishing ? error : info;
    const message = `${earlier.owner.name} also listens on ${route}, so n8n publishes only one of the two.`;
    return level('webhook-conflict', message, 'Change the path of one if both are to be live.');
  }
}

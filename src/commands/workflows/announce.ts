import type { N8n } from '../../core/n8n/client.ts';
import type { Workflow } from '../../core/workflows/types.ts';
import { liveGraph } from '../../core/workflows/versions.ts';
import { isComputed, webhookRoutes, webhookUrl } from '../../core/workflows/webhooks.ts';

/** Says where a published workflow can be called. */
export function announceWebhooks(n8n: N8n, workflow: Workflow): void {
  for (const route of webhookRoutes(liveGraph(workflow) ?? { nodes: [] }, workflow.id)) {
    if (isComputed(route)) continue;
    n8n.caller.ui.note(
      `Listening on ${route.methods.join('|')} ${webhookUrl(n8n.instance, route.path.split('/'))}`,
    );
  }
}

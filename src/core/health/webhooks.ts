import pLimit from 'p-limit';
import { ifFound } from '../errors.ts';
import { label } from '../n8n/named.ts';
import { count, someOf } from '../text.ts';
import { poll } from '../time.ts';
import { getWorkflow } from '../workflows/lookup.ts';
import { isRegistered } from '../workflows/registration.ts';
import { describeRoute, isComputed, type WebhookRoute } from '../workflows/webhooks.ts';
import {
  type Checkup,
  cannotTell,
  type Finding,
  finding,
  parallelReads,
  republish,
  settlingMs,
} from './finding.ts';
import { type Inventory, type Outline, outlineOf } from './inventory.ts';

interface Hook {
  workflow: Outline;
  route: WebhookRoute;
}

/** Two workflows that are published at the same moment can both get one route. n8n serves only one of them. */
function sharedRoutes(alias: string, hooks: readonly Hook[]): Finding[] {
  const owners = new Map<string, Outline>();
  return hooks.flatMap(({ workflow, route }) => {
    if (isComputed(route)) return [];
    const keys = route.methods.map((method) => `${method} ${route.path}`);
    const rival = keys.map((key) => owners.get(key)).find((owner) => owner && owner !== workflow);
    for (const key of keys) owners.set(key, workflow);
    if (!rival) return [];
    return finding(alias, workflow, {
      kind: 'webhook',
      node: route.node.name,
      cause: `${describeRoute(route)} is also published by ${label(rival)}, and only one of them is called.`,
      hint: 'Give one of them another path.',
    });
  });
}

export async function checkWebhooks({ n8n, alias }: Checkup, inventory: Inventory): Promise<Finding[]> {
  const limit = pLimit(parallelReads);
  const hooks = [...inventory.values()].flatMap((workflow) =>
    workflow.routes.map((route) => ({ workflow, route })),
  );
  const unclear: Hook[] = [];
  let missing = hooks;
  async function askAgain() {
    const states = await limit.map(missing, ({ route }) => isRegistered(n8n, route));
    unclear.push(...missing.filter((_, index) => states[index] === undefined));
    missing = missing.filter((_, index) => states[index] === false);
    return missing.length === 0 || undefined;
  }
  await poll(askAgain, { timeoutMs: settlingMs, intervalMs: settlingMs / 2, signal: n8n.caller.signal });

  const findings = sharedRoutes(alias, hooks);
  await limit.map(missing, async ({ workflow, route }) => {
    // It may have been withdrawn since it was listed, as the temporary copy of a draft run is.
    const current = await ifFound(getWorkflow(n8n, workflow.id));
    if (!current || !outlineOf(current).routes.some(({ path }) => path === route.path)) return;
    const cause = `${describeRoute(route)} is published, but not registered.`;
    findings.push(
      finding(alias, workflow, { kind: 'webhook', node: route.node.name, cause, hint: republish }),
    );
  });
  if (unclear.length > 0) {
    const routes = someOf(
      unclear.map(({ route }) => describeRoute(route)),
      3,
    );
    const hint =
      'A path that is an expression cannot be asked for. If webhooks have their own host, set --webhook-url on the instance.';
    findings.push(
      finding(alias, null, cannotTell(`n8n serves ${count(unclear.length, 'webhook')} (${routes})`, hint)),
    );
  }
  return findings;
}

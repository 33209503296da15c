import { surveyOf } from '../executions/survey.ts';
import type { N8n } from '../n8n/client.ts';
import { checkFailures } from './failures.ts';
import { type Checkup, commandOn, type Finding, finding } from './finding.ts';
import { type Inventory, takeInventory } from './inventory.ts';
import { checkKey } from './key.ts';
import { findingKinds } from './kinds.ts';
import { checkReferences } from './references.ts';
import { checkSchedules } from './schedules.ts';
import { checkStuck } from './stuck.ts';
import { checkWebhooks } from './webhooks.ts';

interface HealthOptions {
  /** The start of the window for failures, given the server's time. */
  since(now: number): Date;
  stuckAfterMs: number;
  /** Leave out the references of workflows that production does not run. */
  publishedOnly: boolean;
  /** Kinds whose checks are not run. */
  ignore: readonly string[];
}

const checkDrafts = (checkup: Checkup, inventory: Inventory): Finding[] =>
  [...inventory.values()]
    .filter(({ draftAhead }) => draftAhead)
    .map((workflow) =>
      finding(checkup.alias, workflow, {
        kind: 'draft',
        cause: 'The draft is ahead of the live version.',
        hint: `Make it live with \`${commandOn(checkup, `workflows publish ${workflow.id}`)}\`.`,
      }),
    );

const byImportance = (a: Finding, b: Finding) =>
  findingKinds.indexOf(a.kind) - findingKinds.indexOf(b.kind) ||
  b.count - a.count ||
  Number((a.workflow ?? '') > (b.workflow ?? '')) - Number((a.workflow ?? '') < (b.workflow ?? ''));

/** Everything that is wrong on one instance. What could not be checked has the kind `unknown`. */
export async function checkHealth(n8n: N8n, options: HealthOptions): Promise<Finding[]> {
  const { stuckAfterMs, publishedOnly, ignore } = options;
  // The first request goes alone, so that a dead server or a bad key costs only one.
  const { aheadMs } = await surveyOf(n8n);
  const now = Date.now() + aheadMs;
  const checkup = { n8n, alias: n8n.instance.alias, now, since: options.since(now).getTime(), stuckAfterMs };
  const inventory = takeInventory(n8n);
  const checks = {
    failure: () => checkFailures(checkup, inventory),
    stuck: () => checkStuck(checkup, inventory),
    schedule: async () => checkSchedules(checkup, await inventory),
    webhook: async () => checkWebhooks(checkup, await inventory),
    reference: async () => checkReferences(checkup, await inventory, publishedOnly),
    draft: async () => checkDrafts(checkup, await inventory),
    key: async () => checkKey(n8n, now),
  };
  const chosen = Object.entries(checks).filter(([kind]) => !ignore.includes(kind));
  const [, ...found] = await Promise.all([inventory, ...chosen.map(([, check]) => check())]);
  return found.flat().sort(byImportance);
}

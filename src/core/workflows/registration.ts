import { isError } from '../errors.ts';
import { headerOf } from '../http/transport.ts';
import { capabilitiesOf } from '../n8n/capabilities.ts';
import type { N8n } from '../n8n/client.ts';
import { poll, sleep } from '../time.ts';
import { getWorkflow } from './lookup.ts';
import type { Workflow } from './types.ts';
import { liveGraph } from './versions.ts';
import {
  describeRoute,
  isComputed,
  isParameter,
  listeningTriggers,
  type WebhookRoute,
  webhookRoutes,
  webhookUrl,
} from './webhooks.ts';

/**
 * Which of the route's methods n8n serves at its path, asked by OPTIONS, which runs nothing.
 * Undefined where something other than n8n answers, such as a gateway.
 */
export async function servedMethods(n8n: N8n, route: WebhookRoute): Promise<string[] | undefined> {
  if (isComputed(route)) return undefined;
  const { instance, caller } = n8n;
  // This request is not stored, so a gateway before the API may have its headers here too.
  const gateway = instance.webhookUrl ? {} : instance.headers;
  const reply = await n8n
    .sendWithoutKey({
      url: webhookUrl(instance, route.path.split('/')),
      method: 'OPTIONS',
      // With Origin alone, n8n answers from its database. Access-Control-Request-Method would make it cache
      // a webhook that it is just removing, and then refuse that path to every other workflow.
      headers: { ...gateway, origin: 'http://localhost' },
      timeoutMs: caller.timeoutMs,
    })
    .catch((error) => (isError(error, 'unreachable') ? undefined : Promise.reject(error)));
  const [first, ...listed] = (reply && headerOf(reply, 'access-control-allow-methods'))?.split(/,\s*/) ?? [];
  // n8n names OPTIONS first. A proxy that answers by itself lists methods in the usual order.
  if (reply?.status !== 204 || first !== 'OPTIONS') return undefined;
  // For a path with parameters, n8n names only one of its methods.
  if (route.path.split('/').some(isParameter)) return listed.length > 0 ? route.methods : [];
  return route.methods.filter((method) => listed.includes(method));
}

export async function isRegistered(n8n: N8n, route: WebhookRoute): Promise<boolean | undefined> {
  const served = await servedMethods(n8n, route);
  return served && served.length === route.methods.length;
}

/** Whether a publish or unpublish takes effect only after its reply. */
export async function publishesInBackground(n8n: N8n): Promise<boolean> {
  const server = await capabilitiesOf(n8n);
  return !server.described || server.has('POST /workflows/{id}/publish');
}

const settlingRequests = 12;
const settlingMs = 500;

/**
 * No API says when a new version has replaced an old one at the same URL. The switch is a fixed series
 * of database queries in n8n's process, so a longer series of our own outlasts it however busy n8n is.
 */
async function outlastSwitch(n8n: N8n, id: string): Promise<void> {
  const started = Date.now();
  for (let made = 0; made < settlingRequests; made++) await getWorkflow(n8n, id);
  await sleep(Math.max(settlingMs - (Date.now() - started), 0), n8n.caller.signal);
}

const registrationMs = 20_000;
/** n8n retries a trigger that fails for about 15 s, and then counts it all the same. */
const countingMs = 12_000;

/** Waits until a workflow that was just published is served. Gives what is still missing, if anything. */
export async function awaitRegistration(
  n8n: N8n,
  published: Workflow,
  wasLive: boolean,
): Promise<string | undefined> {
  if (!(await publishesInBackground(n8n))) return undefined;
  const graph = liveGraph(published) ?? published;
  const routes = webhookRoutes(graph, published.id);
  const others = listeningTriggers(graph);
  const patience = { timeoutMs: registrationMs, signal: n8n.caller.signal };

  const countingEnds = Date.now() + countingMs;
  let isProven = !wasLive && routes.length > 0 && others.length === 0;
  for (const route of routes) {
    const state = await poll(async () => {
      const registered = await isRegistered(n8n, route);
      return registered === false ? undefined : { registered };
    }, patience);
    if (!state) return `the webhook ${describeRoute(route)}`;
    isProven &&= state.registered === true;
  }

  // n8n counts a workflow's triggers once they run. One that cannot start, or a path lost in a race, holds that up.
  const isCounted = ({ triggerCount = Number.POSITIVE_INFINITY }: Workflow) =>
    triggerCount >= routes.length + others.length;
  if (isCounted(published)) {
    // The count is never reset, so it may be that of an earlier version.
    if (!isProven) await outlastSwitch(n8n, published.id);
    return undefined;
  }
  const recount = async () => isCounted(await getWorkflow(n8n, published.id)) || undefined;
  if (await poll(recount, { ...patience, timeoutMs: countingEnds - Date.now() })) return undefined;
  const names = [...others, ...routes.map(({ node }) => node)].map(({ name }) => `"${name}"`);
  return `the trigger ${names.join(' or ')}`;
}

/** Waits until a workflow that was live no longer answers. False if it still does. */
export async function awaitWithdrawal(n8n: N8n, wasLive: Workflow): Promise<boolean> {
  if (!(await publishesInBackground(n8n))) return true;
  const routes = webhookRoutes(liveGraph(wasLive) ?? wasLive, wasLive.id);
  if (listeningTriggers(liveGraph(wasLive) ?? wasLive).length > 0) await outlastSwitch(n8n, wasLive.id);
  const areGone = async () => {
    const states = await Promise.all(routes.map((route) => isRegistered(n8n, route)));
    return states.includes(true) ? undefined : true;
  };
  return (await poll(areGone, { timeoutMs: registrationMs, signal: n8n.caller.signal })) ?? false;
}

import { keyExpiry } from '../instances/instance.ts';
import type { N8n } from '../n8n/client.ts';
import { formatAge } from '../time.ts';
import { type Finding, finding } from './finding.ts';

const keyWarningMs = 14 * 86_400_000;

export function checkKey({ instance }: N8n, now: number): Finding[] {
  const expiry = keyExpiry(instance.apiKey);
  if (!expiry || expiry.getTime() - now > keyWarningMs) return [];
  const place = instance.registered
    ? `\`n8nctl instances update ${instance.alias} --api-key-stdin\``
    : 'N8N_API_KEY';
  const cause = `The API key expires ${formatAge(expiry.toISOString(), now)}, on ${expiry.toISOString().slice(0, 10)}.`;
  const hint = `Create a key under Settings > n8n API, and give it to ${place}.`;
  return [finding(instance.alias, null, { kind: 'key', cause, hint })];
}

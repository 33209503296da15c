import { lastFour } from '../secrets.ts';
import type { StoredInstance } from './instance.ts';
import type { Registry } from './registry.ts';

/** An instance as it may be shown: every secret is down to its last four characters. */
export interface InstanceSummary extends Omit<StoredInstance, 'key'> {
  default: boolean;
  keySource: 'stored' | 'env' | 'command';
  /** `****abcd`, `$VARIABLE` or `(command)`. A command line can hold a secret, so it is not shown. */
  apiKey: string;
}

export function summarise(instance: StoredInstance, registry: Pick<Registry, 'default'>): InstanceSummary {
  const { alias, url, key, headers, description, caFile, webhookUrl, policy, sandbox } = instance;
  const [keySource, apiKey] =
    'value' in key
      ? (['stored', lastFour(key.value)] as const)
      : 'env' in key
        ? (['env', `$${key.env}`] as const)
        : (['command', '(command)'] as const);
  const masked =
    headers && Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, lastFour(value)]));
  const isDefault = registry.default === alias;
  return {
    alias,
    url,
    default: isDefault,
    apiKey,
    keySource,
    description,
    headers: masked,
    caFile,
    webhookUrl,
    policy,
    sandbox,
  };
}

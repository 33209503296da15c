import { defineHandler } from '../../core/command.ts';
import { normaliseUrl } from '../../core/instances/instance.ts';
import { findInstance, readRegistry } from '../../core/instances/registry.ts';
import { chosenAlias, noInstance } from '../../core/instances/select.ts';
import { type InstanceSummary, summarise } from '../../core/instances/summary.ts';

export const idOf = ({ alias }: InstanceSummary) => alias;

export const list = defineHandler({
  async run(_: object, ctx) {
    const registry = await readRegistry(ctx);
    return registry.instances.map((instance) => summarise(instance, registry));
  },
  columns: [
    { key: 'alias' },
    { key: 'url' },
    { key: 'default', text: (instance) => (instance.default ? '*' : '') },
    { key: 'apiKey', header: 'KEY' },
    { key: 'policy' },
    { key: 'description' },
  ],
  idOf,
  empty: 'No instance is registered. Run `n8nctl instances add ALIAS --url URL`, or `n8nctl sandbox up`.',
});

export const show = defineHandler({
  async run(input: { alias: string | undefined }, ctx) {
    const named = chosenAlias(input.alias ?? ctx.options.instance, ctx.env);
    if (named === undefined && ctx.env.N8N_URL) {
      const url = normaliseUrl(ctx.env.N8N_URL, 'N8N_URL');
      const description = 'From N8N_URL; not registered';
      return summarise({ alias: new URL(url).host, url, key: { env: 'N8N_API_KEY' }, description }, {});
    }
    const registry = await readRegistry(ctx);
    const alias = named ?? registry.default;
    if (alias === undefined) throw noInstance();
    return summarise(findInstance(registry, alias), registry);
  },
  idOf,
});

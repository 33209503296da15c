import { defineHandler } from '../../core/command.ts';
import { CliError } from '../../core/errors.ts';
import { checkAlias, normaliseUrl, type StoredInstance } from '../../core/instances/instance.ts';
import { changeRegistry, findInstance, type Registry, readRegistry } from '../../core/instances/registry.ts';
import { summarise } from '../../core/instances/summary.ts';
import { idOf } from './inspect.ts';
import { askForKey, keyFromFlags, readSettings, type SettingsInput } from './settings.ts';

function refuseTaken(registry: Registry, alias: string): void {
  if (!registry.instances.some((instance) => instance.alias === alias)) return;
  const hint = `Change it with \`n8nctl instances update ${alias}\`, or choose another alias.`;
  throw new CliError('refused', `The alias "${alias}" is taken.`, hint, { code: 'conflict' });
}

export const add = defineHandler({
  async run(input: SettingsInput & { url: string }, ctx) {
    const { alias } = input;
    checkAlias(alias);
    const url = normaliseUrl(input.url, '--url');
    const applySettings = await readSettings(input, ctx);
    refuseTaken(await readRegistry(ctx), alias);
    const instance: StoredInstance = {
      alias,
      url,
      key: (await keyFromFlags(input, ctx)) ?? (await askForKey(alias, ctx)),
    };
    applySettings(instance);

    return changeRegistry(ctx, `register ${url} as "${alias}"`, (registry) => {
      refuseTaken(registry, alias);
      registry.instances.push(instance);
      if (input.default || registry.instances.length === 1) registry.default = alias;
      return summarise(instance, registry);
    });
  },
  view: ({ alias, url, default: isDefault }) =>
    `Added ${alias} (${url})${isDefault ? ' as the default' : ''}. Check it with \`n8nctl instances test ${alias}\`.`,
  idOf,
});

export const update = defineHandler({
  async run(input: SettingsInput & { url: string | undefined }, ctx) {
    const { alias } = input;
    const before = findInstance(await readRegistry(ctx), alias);
    const url = input.url === undefined ? undefined : normaliseUrl(input.url, '--url');
    const applySettings = await readSettings(input, ctx);
    let key = await keyFromFlags(input, ctx);
    if (url && url !== before.url) {
      key ??= await askForKey(
        alias,
        ctx,
        'A new URL needs the API key again, so that a key never follows a URL unasked.',
      );
      if (before.headers)
        ctx.ui.note('The extra headers of the old URL are dropped. Give again those that still apply.');
      if (before.webhookUrl && input.webhookUrl === undefined)
        ctx.ui.note('The webhook URL of the old server is dropped. Give it again if it still applies.');
    }

    return changeRegistry(ctx, `update the instance "${alias}"`, (registry) => {
      const instance = findInstance(registry, alias);
      if (key && url && url !== instance.url)
        Object.assign(instance, { url, headers: undefined, webhookUrl: undefined, sandbox: undefined });
      if (key) instance.key = key;
      applySettings(instance);
      if (input.default) registry.default = alias;
      return summarise(instance, registry);
    });
  },
  view: ({ alias, url }) => `Updated ${alias} (${url}).`,
  idOf,
});

export const use = defineHandler({
  async run({ alias }: { alias: string }, ctx) {
    const override = ['N8NCTL_INSTANCE', 'N8N_URL'].find((name) => ctx.env[name]);
    if (override) ctx.ui.warn(`${override} is set, and comes before the default instance.`);
    return changeRegistry(ctx, `make "${alias}" the default instance`, (registry) => {
      const instance = findInstance(registry, alias);
      registry.default = alias;
      return summarise(instance, registry);
    });
  },
  view: ({ alias, url }) => `The default instance is now ${alias} (${url}).`,
  idOf,
});

export const remove = defineHandler({
  run: ({ alias }: { alias: string }, ctx) =>
    changeRegistry(ctx, `forget the instance "${alias}"`, (registry) => {
      const removed = summarise(findInstance(registry, alias), registry);
      registry.instances = registry.instances.filter((instance) => instance.alias !== alias);
      return { ...removed, newDefault: removed.default ? registry.instances[0]?.alias : undefined };
    }),
  view: ({ alias }) => `Removed ${alias}.`,
  idOf,
});

import { defineHandler } from '../../core/command.ts';
import { CliError } from '../../core/errors.ts';
import { openCatalog } from '../../core/nodes/catalog.ts';
import { describeType, findType, type Selection } from '../../core/nodes/describe.ts';
import { searchTypes } from '../../core/nodes/search.ts';

export const search = defineHandler({
  run: ({ query = [], limit }: { query: string[] | undefined; limit: number | undefined }, ctx) =>
    searchTypes(openCatalog(ctx.folders).summaries, query.join(' '))
      .slice(0, limit)
      .map(({ type, label, latest, trigger, derived, hidden, removed }) => ({
        type,
        label,
        typeVersion: latest,
        traits: [
          trigger && 'trigger',
          derived?.includes('Tool') && 'tool',
          removed ? 'removed' : hidden && 'deprecated',
        ].filter((trait) => typeof trait === 'string'),
      })),
  columns: [
    { key: 'type' },
    { key: 'label' },
    { key: 'typeVersion', header: 'VERSION' },
    { key: 'traits', text: ({ traits }) => traits.join(', ') },
  ],
  idOf: ({ type }) => type,
  empty: 'No node type matches. Any HTTP API can be called with n8n-nodes-base.httpRequest.',
});

type ShowInput = Omit<Selection, 'version'> & { type: string; typeVersion: string | undefined };

export const show = defineHandler({
  run({ type, typeVersion, ...selection }: ShowInput, ctx) {
    const [, name = type, written = typeVersion] = /^(.+)@([\d.]+)$/.exec(type) ?? [];
    const version = written === undefined ? undefined : Number(written);
    if (Number.isNaN(version)) {
      throw new CliError('usage', `"${written}" is not a version.`, 'Give a number, such as 4.2.');
    }
    return describeType(findType(openCatalog(ctx.folders), name), { ...selection, version });
  },
  view(node, { color }) {
    const { type, label, typeVersion, versions, resource, operation, operations, parameters } = node;
    const varies = node.portsVary ? ' (ports depend on the parameters)' : '';
    const facts = {
      versions: versions.join(', '),
      inputs: node.inputs && (node.inputs.join(', ') || 'none'),
      outputs: node.outputs && (node.outputs.join(', ') || 'none') + varies,
      credentials: node.credentials.join('; '),
      'as a tool': node.tool,
      operations: Array.isArray(operations)
        ? operations.join(' ')
        : Object.entries(operations)
            .map(([resource, names]) => `\n  ${resource}: ${names.join(' ')}`)
            .join(''),
    };
    const chosen = Object.entries({ resource, operation }).filter(([, value]) => value !== undefined);
    return [
      `${color.bold(label)}: ${type}, typeVersion ${typeVersion}${node.retired ? ' (deprecated)' : ''}`,
      ...Object.entries(facts).flatMap(([name, text]) =>
        text ? `${color.dim(`${name}:`)}${text.startsWith('\n') ? '' : ' '}${text}` : [],
      ),
      color.dim('parameters (* required, = default):'),
      ...chosen.map(([key, value]) => `  ${key}: "${value}"`),
      ...parameters.map((line) => `  ${line}`),
    ].join('\n');
  },
  idOf: ({ type }) => type,
});

import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { catalog } from '../../src/commands/catalog.ts';
import { commands } from '../../src/commands/mcp/spec.ts';
import { definitionOf, offeredTools, whyWithheld } from '../../src/commands/mcp/tools.ts';
import { forAgents, withheldFlags } from '../../src/commands/mcp/wording.ts';
import { defineCommand } from '../../src/core/command.ts';

function offer(flags = {}, { tree = catalog, cwd = '/project' } = {}) {
  return Object.fromEntries(
    offeredTools(flags, { tree, cwd }).map((tool) => [tool.name, definitionOf(tool)]),
  );
}
const everything = { toolsets: ['all'], allowDestructive: true };
const argumentsOf = (tool) => Object.keys(tool.inputSchema.properties);

test('every toolset of the tree can be asked for, and every command in one becomes a tool', () => {
  const { choices } = commands[0].input.toolsets;
  const inToolsets = catalog.commands.filter(({ toolset }) => toolset);
  expect(choices).toEqual(expect.arrayContaining([...new Set(inToolsets.map(({ toolset }) => toolset))]));
  expect(Object.keys(offer(everything))).toHaveLength(inToolsets.length);
});

test('names and schemas are ones that MCP and the hosts accept', () => {
  const ajv = new Ajv2020();
  for (const tool of Object.values(offer(everything))) {
    // Model APIs allow 64 characters, with the host's prefix.
    expect(`mcp__n8nctl__${tool.name}`).toMatch(/^mcp__n8nctl__n8n_[a-z_]{1,47}$/);
    expect(ajv.validateSchema(tool.inputSchema), tool.name).toBe(true);
  }
});

test("no argument reads the server's environment, where a key may be", () => {
  for (const tool of Object.values(offer(everything))) {
    expect(
      argumentsOf(tool).filter((name) => /(env|apiKey)$/i.test(name)),
      tool.name,
    ).toEqual([]);
  }
});

test('nothing is destructive unless allowed, and nothing changes anything when read-only', () => {
  const hints = (flags) =>
    Object.values(offer({ toolsets: ['all'], ...flags })).map((tool) => tool.annotations);
  expect(hints({}).filter((hint) => !hint.readOnlyHint && hint.destructiveHint !== false)).toEqual([]);
  expect(hints({ readOnly: true }).filter((hint) => !hint.readOnlyHint)).toEqual([]);
  expect(offer(everything).n8n_workflows_delete.annotations).toEqual({
    readOnlyHint: false,
    destructiveHint: true,
  });
  expect(offer({ toolsets: ['admin'] }).n8n_api.inputSchema.properties.method.enum).toEqual(['GET', 'HEAD']);
  expect(() => offer({ readOnly: true, allowDestructive: true })).toThrow('contradict');
});

test('a local write is not marked as closed, which Codex would run unasked', () => {
  const tools = offer(everything);
  expect(tools.n8n_trigger_pause.annotations).toEqual({ readOnlyHint: false, destructiveHint: false });
  expect(tools.n8n_trigger_list.annotations).toEqual({ readOnlyHint: true, openWorldHint: false });
});

test('a new command is offered as far as the flags allow', () => {
  const spec = defineCommand({
    path: ['big-things', 'tidy-up'],
    summary: 'Tidy up, and with --save-all save',
    effect: 'read',
    toolset: 'data',
    input: {
      id: { type: 'string', positional: true, required: true, help: 'Id' },
      saveAll: { type: 'boolean', raises: 'write', help: 'Save' },
      wipe: { type: 'boolean', raises: 'destructive', help: 'Wipe' },
      from: { type: 'string', path: 'read', help: 'Source; - is stdin' },
      out: { type: 'string', path: 'write', help: 'Target' },
      write: { type: 'boolean', help: 'Save the source' },
      gui: { type: 'boolean', peopleOnly: true, help: 'For people' },
      fancy: { type: 'boolean', mcp: false, help: 'For terminals' },
    },
  });
  const tool = (flags, cwd) =>
    offer({ toolsets: ['data'], ...flags }, { tree: { commands: [spec] }, cwd }).n8n_big_things_tidy_up;

  expect(tool({ toolsets: ['triage'] })).toBeUndefined();
  expect(argumentsOf(tool({ readOnly: true }))).toEqual(['id', 'from', 'instance']);
  expect(argumentsOf(tool({}))).toEqual(['id', 'saveAll', 'from', 'out', 'write', 'instance', 'dryRun']);
  expect(argumentsOf(tool({}, '/'))).toEqual(['id', 'saveAll', 'instance', 'dryRun']);
  expect(tool({})).toMatchObject({
    description: 'Tidy up, and with saveAll save',
    inputSchema: { required: ['id'], properties: { from: { description: 'Source' } } },
    annotations: { readOnlyHint: false, destructiveHint: false },
  });
  expect(argumentsOf(tool({ allowDestructive: true }))).toContain('wipe');
  expect(tool({ allowDestructive: true }).annotations.destructiveHint).toBe(true);
});

const project = { tree: catalog, cwd: '/project' };

test.each([
  ['n8n_workflows_delete', {}, 'server with --allow-destructive.'],
  ['n8n_health', {}, 'server with --toolsets triage.'],
  ['n8n_tags_delete', {}, 'server with --toolsets admin and with --allow-destructive.'],
  ['n8n_workflows_run', { readOnly: true }, 'server without --read-only.'],
  ['n8n_instances_add', everything, 'run `n8nctl instances add` in a terminal.'],
])('says what %s needs', (name, flags, advice) => {
  expect(whyWithheld(name, flags, project)).toContain(advice);
});

const tools = offeredTools({}, project);
const named = (name) => tools.find((tool) => tool.name === name);

test.each([
  ['Use --file FILE (- for stdin), or --data JSON.', 'Use file FILE, or data JSON.'],
  ['Fix them, or pass --no-validate.', 'Fix them, or pass validate: false.'],
  ['See `n8nctl executions get 1 --node A -i lab`.', 'See `n8n_executions_get 1 node A instance lab`.'],
  [
    'Run `n8nctl workflows undo a --publish`, or --publish.',
    'Run `n8nctl workflows undo a --publish`, or publish.',
  ],
])('rewords %s', (hint, expected) => {
  expect(forAgents(hint, named('n8n_workflows_update'), tools)).toBe(expected);
});

test('says which of the flags in a hint are out of reach', () => {
  const update = named('n8n_workflows_update');
  expect(withheldFlags('Pass --force or --allow-loss.', update)).toBe(
    ' Only the user can give --allow-loss, in a terminal.',
  );
  expect(withheldFlags('Pass --force.', update)).toBe('');
});

import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { openCatalog } from '../../src/core/nodes/catalog.ts';
import { portsOf } from '../../src/core/nodes/ports.ts';
import { Scope } from '../../src/core/nodes/scope.ts';
import { builtInPackages, variantOf } from '../../src/core/nodes/types.ts';
import { cronFault } from '../../src/core/validate/cron.ts';
import { validateWorkflow } from '../../src/core/validate/validate.ts';
import { cache, createUser } from '../support/cli.ts';
import { newest, useN8n } from '../support/n8n.ts';
import { node, uniqueName } from '../support/workflows.ts';
import { after, errors, sound, value, warnings } from '../validate/cases.ts';

const n8n = useN8n(newest);
const installed = join(cache, 'n8n', newest);
const load = (name) => createRequire(join(installed, 'package.json'))(name);
const catalog = openCatalog();

/** What n8n itself makes of a workflow, with no n8nctl in between. */
async function outcomeOf(original) {
  const path = uniqueName('case');
  const workflow = JSON.parse(JSON.stringify(original).replace('"path":"case"', `"path":"${path}"`));
  const refused = (error) => {
    if (!/^POST \S+: (400|500) /.test(error.message)) throw error;
  };
  const saved = await n8n.api('POST', '/workflows', workflow).catch(refused);
  if (!saved || !(await n8n.api('POST', `/workflows/${saved.id}/activate`).catch(refused))) return 'refused';

  if (workflow.nodes[0].name === 'Schedule') {
    // A schedule is counted some time after publishing, and only if n8n could register it.
    const isRegistered = async () => (await n8n.api('GET', `/workflows/${saved.id}`)).triggerCount > 0;
    const wanted = cronFault(workflow.nodes[0].parameters.rule.interval[0].expression) === undefined;
    const waited = expect.poll(isRegistered, { timeout: wanted ? 60_000 : 3000 }).toBe(true);
    return waited.then(
      () => 'works',
      () => 'fails',
    );
  }
  const call = () => fetch(`${n8n.url}/webhook/${path}`, { method: 'POST' });
  let status = 404;
  await expect
    .poll(
      async () => {
        status = (await call()).status;
        return status;
      },
      { timeout: 60_000 },
    )
    .not.toBe(404);
  return status === 200 ? 'works' : 'fails';
}

describe('n8n agrees with each verdict', () => {
  test.each(Object.entries(errors))('error: %s', async (_, [, workflow]) => {
    expect(await outcomeOf(workflow)).toMatch(/refused|fails/);
  });

  const passing = [
    ...Object.entries(warnings).map(([name, [, workflow]]) => [name, workflow]),
    ...Object.entries(sound),
  ];
  test.each(passing)('no error: %s', async (_, workflow) => {
    expect(await outcomeOf(workflow)).toBe('works');
  });
});

test('errors stop publishing but not saving, unless --no-validate is given', async () => {
  const user = createUser(n8n.env);
  const name = uniqueName('Gate');
  const file = user.write('a.json', { ...value('={{ $json.a + }}'), name });
  const create = (...flags) => user.run(['workflows', 'create', '--file', file, ...flags]);
  const stored = async () =>
    (await n8n.api('GET', `/workflows?name=${name}`)).data.map(({ active }) => active);

  const blocked = await create('--publish', '-o', 'json');
  expect([blocked.code, await stored()]).toEqual([1, []]);
  expect(blocked.stderr).toContain('--no-validate');
  const draft = await create();
  expect([draft.code, await stored()]).toEqual([0, [false]]);
  expect(draft.stderr).toContain('expression-syntax');

  const remote = await user.run(['workflows', 'validate', '--remote', name, '-o', 'json']);
  expect(remote.json).toMatchObject([{ file: name, findings: [{ rule: 'expression-syntax' }] }]);
  expect((await user.run(['workflows', 'publish', name])).code).toBe(1);
  await user.json(['workflows', 'publish', name, '--no-validate']);
  expect(await stored()).toEqual([true]);
});

test("`nodes update` on n8n's packages gives the shipped catalog", async () => {
  const user = createUser();
  await user.json(['nodes', 'update', '--from', installed]);
  const own = openCatalog({ state: join(user.home, 'state') });
  const shipped = catalog.summaries.filter(({ removed }) => !removed);
  expect(own.summaries).toHaveLength(shipped.length);
  for (const { type } of shipped)
    expect(JSON.stringify(own.get(type))).toBe(JSON.stringify(catalog.get(type)));
});

test("cron expressions are read as n8n's scheduler reads them", () => {
  const { CronTime } = load('cron');
  const part = fc.constantFrom(
    ...'* * * * * * 0 1 5 7 12 24 60 1-5 5-1 */2 2/3 */0 1,2 mon JAN-mar monday ? L 1#2 1-* ,'.split(' '),
  );
  const property = fc.property(fc.array(part, { minLength: 4, maxLength: 7 }), (parts) => {
    const text = parts.join(' ');
    expect(cronFault(text) === undefined, text).toBe(CronTime.validateCronExpression(text).valid);
  });
  fc.assert(property, { seed: 20270102, numRuns: 5000 });
});

describe("against n8n's own code, for every type and version", () => {
  /** Each description, with its defaults and then with each choice and switch of its top level changed. */
  function* settings() {
    for (const name of builtInPackages) {
      for (const description of JSON.parse(
        readFileSync(join(installed, 'node_modules', name, 'dist/types/nodes.json'), 'utf8'),
      )) {
        const { properties, inputs, outputs } = description;
        const isComputed = typeof inputs === 'string' || typeof outputs === 'string';
        const changes = properties.flatMap(({ name: key, type, options = [], displayOptions }) => {
          if (!isComputed && key !== 'operation') return [];
          const resource = displayOptions?.show?.resource?.[0];
          const values =
            type === 'boolean'
              ? [true, false]
              : type === 'options'
                ? options.slice(0, 6).map(({ value }) => value)
                : [];
          return values.map((choice) => ({
            ...(typeof resource === 'string' && { resource }),
            [key]: choice,
          }));
        });
        for (const version of [description.version].flat()) {
          for (const parameters of [{}, ...changes]) {
            const step = node('Step', `${name}.${description.name}`, version, parameters);
            const resolved = load('n8n-workflow').NodeHelpers.getNodeParameters(
              properties,
              parameters,
              true,
              false,
              step,
              description,
            );
            yield {
              description,
              step,
              resolved,
              label: `${step.type}@${version} ${JSON.stringify(parameters)}`,
            };
          }
        }
      }
    }
  }

  test('ports and required parameters are the same', () => {
    const { NodeHelpers } = load('n8n-workflow');
    const brief = (ports) =>
      ports
        .map((port) => (port.type ?? port) + (port.required && port.type !== 'main' ? '!' : ''))
        .sort()
        .join();
    const differences = [];
    let compared = 0;
    for (const { description, step, resolved, label } of settings()) {
      compared++;
      const variant = variantOf(catalog.get(step.type), step.typeVersion);
      for (const side of ['inputs', 'outputs'].filter((side) => variant[side] === 'computed')) {
        // The ports of the LangChain Code node are all in its parameters, so it has none by default.
        if (description.name === 'code') continue;
        const compute = new Function(
          '$parameter',
          '$nodeVersion',
          `return (${description[side].trim().slice(3, -2)})`,
        );
        const ours = brief(portsOf(side, step, variant, Scope.of(variant.parameters, step.parameters, step)));
        const theirs = brief(compute(resolved, step.typeVersion));
        if (ours !== theirs) differences.push(`${label} ${side}: ${ours} / ${theirs}`);
      }

      const issues = NodeHelpers.getNodeParametersIssues(
        description.properties,
        { ...step, parameters: resolved },
        description,
      );
      // For a tool without a name, n8n complains of the empty default.
      const theirs = Object.values(issues?.parameters ?? {}).some((texts) =>
        /required|alphanumeric/.test(texts),
      );
      const ours = validateWorkflow(after(step), catalog).some(({ rule }) => rule === 'required-parameter');
      if (ours !== theirs)
        differences.push(`${label} required: ${ours} / ${JSON.stringify(issues?.parameters)}`);
    }
    expect(differences).toEqual([]);
    expect(compared).toBeGreaterThan(5000);
  });
});

import { parse } from 'unbash';
import { describe, expect, test } from 'vitest';
import { catalog } from '../../src/commands/catalog.ts';
import { globalFields } from '../../src/commands/kit/fields.ts';
import { readInput } from '../../src/commands/kit/input.ts';
import {
  locate,
  nounSpellingsOf,
  spellingsOf,
  topLevelCommands,
  verbsOf,
} from '../../src/commands/kit/locate.ts';
import { parseArguments, refuseStrayWords } from '../../src/commands/kit/parser.ts';
import { commandName } from '../../src/core/command.ts';

const repeated = (names) => names.filter((name, index) => names.indexOf(name) !== index);

/** The words of an example's first command, as a shell would pass them. */
function wordsOf(example) {
  let { command } = parse(`n8nctl ${example}`).commands[0];
  while (command.commands) command = command.commands[0].command ?? command.commands[0];
  return command.suffix.filter((word) => typeof word.value === 'string').map((word) => word.value);
}

test('no two commands share a spelling', () => {
  const first = [
    ...catalog.nouns.flatMap(nounSpellingsOf),
    ...topLevelCommands(catalog).flatMap(spellingsOf),
  ];
  expect(repeated(first)).toEqual([]);
  for (const noun of catalog.nouns) expect(repeated(verbsOf(catalog, noun).flatMap(spellingsOf))).toEqual([]);
});

describe.each(catalog.commands.map((spec) => [commandName(spec), spec]))('%s', (_, spec) => {
  test('has examples that parse and reach it', () => {
    for (const example of spec.examples) {
      const located = locate(wordsOf(example), catalog);
      expect(located.spec, example).toBe(spec);
      const parsed = parseArguments(spec, located.rest);
      refuseStrayWords(spec, parsed);
      readInput(spec.input, parsed.input, example);
    }
  });

  test('has flags that clash with no global one and take no key', () => {
    const fields = [...Object.entries(globalFields), ...Object.entries(spec.input)];
    expect(repeated(fields.map(([key]) => key))).toEqual([]);
    expect(repeated(fields.flatMap(([, field]) => field.short ?? []))).toEqual([]);
    expect(Object.keys(spec.input)).not.toContain('apiKey');
  });

  test('is absent from MCP if it is for people only', () => {
    expect(Boolean(spec.peopleOnly && spec.toolset)).toBe(false);
  });
});

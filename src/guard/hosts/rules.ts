import { type CommandTree, flagName, type RawInput, type Spec } from '../../core/command.ts';
import type { AgentPolicy } from '../../core/context.ts';
import { judge, type Verdict } from '../policy.ts';
import { toolName } from '../tools.ts';

export type Decision = Verdict['decision'];

/** From the mildest to the strictest. */
export const decisions = ['allow', 'ask', 'deny'] as const;

/** The verdict on a command as far as a host's static rules can state it. */
export interface Rule {
  /** The spellings of each leading word after `n8nctl`. */
  words: string[][];
  decision: Decision;
  /** The flags that make it stricter. */
  flags: { flag: string; decision: Decision }[];
}

const decide = (spec: Spec, input: RawInput, policy: AgentPolicy) =>
  judge({ spec, input, dryRun: false }, policy).decision;

const stricterFlags = (spec: Spec, policy: AgentPolicy): Rule['flags'] =>
  Object.entries(spec.input)
    .filter(([, field]) => (field.raises || field.peopleOnly) && !field.positional && !field.raisesUnless)
    .map(([key, field]) => ({
      flag: flagName(key, field),
      decision: decide(spec, { [key]: field.default !== true }, policy),
    }))
    .filter(({ decision }) => decision !== decide(spec, {}, policy));

function rulesOf(spec: Spec, tree: CommandTree, policy: AgentPolicy): Rule[] {
  const [first, verb] = spec.path;
  const last = [verb ?? first, ...(spec.aliases ?? [])];
  const nounAliases = tree.nouns.find(({ name }) => name === first)?.aliases ?? [];
  const words = verb === undefined ? [last] : [[first, ...nounAliases], last];
  const flags = stricterFlags(spec, policy);

  // As with the method of `api`, the first argument may decide.
  const [key, field] = Object.entries(spec.input).find(([, { positional }]) => positional) ?? [];
  if (key === undefined || !field?.raises || !field.choices) {
    return [{ words, decision: decide(spec, {}, policy), flags }];
  }
  return field.choices.map((choice) => ({
    words: [...words, [...new Set([choice, choice.toLowerCase()])]],
    decision: decide(spec, { [key]: choice }, policy),
    flags,
  }));
}

export const shellRules = (tree: CommandTree, policy: AgentPolicy): Rule[] => [
  { words: [['help', '--help', '--version']], decision: 'allow', flags: [] },
  ...tree.commands.flatMap((spec) => rulesOf(spec, tree, policy)),
];

/** For a host that sees no flags and whose hook cannot ask: a read that a flag can make a write asks. */
export const decisionWithoutFlags = ({ decision, flags }: Omit<Rule, 'words'>): Decision =>
  decision === 'allow' && flags.some((flag) => flag.decision === 'ask') ? 'ask' : decision;

/** Patterns in which `*` stands for any text, for every spelling of the commands with this decision. */
export function globsOf(rules: readonly Rule[], wanted: Decision): string[] {
  return rules.flatMap(({ words, decision, flags }) => {
    const lines = words.reduce(
      (starts, spellings) => starts.flatMap((start) => spellings.map((word) => `${start} ${word}`)),
      ['n8nctl'],
    );
    const ends = [
      ...(decision === wanted ? ['*'] : []),
      ...flags.filter((each) => each.decision === wanted).map(({ flag }) => `*${flag}*`),
    ];
    return lines.flatMap((line) => ends.map((end) => `${line} ${end}`));
  });
}

export const toolRules = (tree: CommandTree, policy: AgentPolicy) =>
  tree.commands
    .filter(({ toolset }) => toolset)
    .map((spec) => ({
      tool: toolName(spec),
      decision: decide(spec, {}, policy),
      flags: stricterFlags(spec, policy),
    }));

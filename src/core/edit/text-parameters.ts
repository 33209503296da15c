import type { NodeType, Parameter } from '../nodes/types.ts';
import { keysOf } from './paths.ts';

/** A group of a fixed collection is one step of a path, like a parameter that has fields. */
const membersOf = ({ fields = [], groups = {} }: Parameter): Parameter[] => [
  ...fields,
  ...Object.entries(groups).map(([name, members]) => ({ name, type: 'collection', fields: members })),
];

/** Whether the node type keeps text at this path, even text that looks like a number or like JSON. */
export function holdsText(type: NodeType | undefined, version: number, path: string): boolean {
  const variants = type?.variants.filter(({ versions }) => versions.includes(version)) ?? [];
  let found: Parameter[] = [{ name: '', fields: variants.flatMap(({ parameters }) => parameters) }];
  for (const key of keysOf(path).filter((step) => !/^\d+$/.test(step))) {
    found = found.flatMap(membersOf).filter(({ name }) => name === key);
  }
  return (
    found.length > 0 && found.every(({ type = 'string', many }) => !many && /^(string|json)$/.test(type))
  );
}

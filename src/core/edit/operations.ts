import { CliError } from '../errors.ts';
import type { WorkflowNode } from '../workflows/types.ts';
import areOperations from './operations.schema.json?validator';

export interface Wire {
  from: string;
  to: string;
  output?: number | undefined;
  input?: number | undefined;
  type?: string | undefined;
}

export type Operation =
  | { op: 'set' | 'setProperty'; node: string; path: string; value: unknown }
  | { op: 'unset' | 'unsetProperty'; node: string; path: string }
  | { op: 'replace'; node: string; path: string; find: string; with: string }
  | { op: 'setSetting'; key: string; value: unknown }
  | { op: 'unsetSetting'; key: string }
  | { op: 'addNode'; node: WorkflowNode }
  | { op: 'removeNode' | 'disableNode' | 'enableNode'; node: string }
  | { op: 'renameNode'; node: string; to: string }
  | ({ op: 'connect' | 'disconnect' } & Wire);

const forms =
  'The forms are set{node,path,value}, unset{node,path}, replace{node,path,find,with}, ' +
  'setProperty{node,path,value}, unsetProperty{node,path}, setSetting{key,value}, unsetSetting{key}, ' +
  'addNode{node:{name,type,typeVersion,parameters}}, removeNode{node}, renameNode{node,to}, disableNode{node}, ' +
  'enableNode{node}, connect{from,to,output,input,type} and disconnect{from,to}, each named by "op".';

/** A list of operations, or a single one, as a caller wrote it. */
export function readOperations(value: unknown): Operation[] {
  const list = [value].flat();
  if (areOperations(list)) return list as Operation[];

  const { instancePath = '', keyword, message, params } = areOperations.errors?.[0] ?? {};
  const [, index, ...keys] = instancePath.split('/');
  const subject =
    index === undefined
      ? 'The list of operations'
      : `${keys.length ? `"${keys.join('.')}" of o` : 'O'}peration ${Number(index) + 1}`;
  const problem =
    keyword === 'discriminator'
      ? 'has no known "op"'
      : keyword === 'additionalProperties'
        ? `has the unknown key "${params?.additionalProperty}"`
        : message;
  throw new CliError('usage', `${subject} ${problem}.`, forms);
}

import { distance } from 'fastest-levenshtein';
import { isObject, type JsonObject, tryParseJson } from '../json.ts';
import { isExpression } from '../nodes/scope.ts';
import { isToolName, type Parameter } from '../nodes/types.ts';
import { didYouMean } from '../suggest.ts';
import { shorten, someOf } from '../text.ts';
import { error, type Path, type Problem, pathText, warning } from './rules.ts';
import { sameApartFromCase } from './slips.ts';

// What one literal value may be. Below the top level, nodes read their values in too many ways to be sure
// that a wrong one fails, so those are warnings.

const isLocator = ({ type }: Parameter): boolean =>
  type === 'resourceLocator' || type === 'workflowSelector' || type === 'agentSelector';

/** As n8n decides it, which it does for some types only. */
export function isEmpty(parameter: Parameter, value: unknown): boolean {
  if (isLocator(parameter)) return isObject(value) ? !value.value && value.value !== 0 : !value;
  if (parameter.type === 'multiOptions') return Array.isArray(value) && value.length === 0;
  return value === '' && [undefined, 'options', 'dateTime'].includes(parameter.type);
}

function kindOf(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (value === null) return 'null';
  return typeof value === 'object' ? 'an object' : typeof value === 'string' ? 'text' : `a ${typeof value}`;
}

export function wrongKind(
  value: unknown,
  wanted: string,
  path: Path,
  fails: boolean,
  repair?: unknown,
): Problem {
  const message = `${pathText(path)} must be ${wanted}, and is ${kindOf(value)}.`;
  const suggestion = wanted === 'a list' && repair ? 'Put it in [ ].' : `Give ${wanted}.`;
  return (fails ? error : warning)('parameter-type', message, suggestion, repair);
}

export const notAList = (value: unknown, path: Path): Problem =>
  wrongKind(value, 'a list', path, typeof value !== 'string', isObject(value) ? [value] : undefined);

/** Parameters that pick what a node does, so that a slip in them cannot work. */
const selectors = new Set(['mode', 'method', 'httpMethod', 'requestMethod']);

function optionProblem(value: unknown, definitions: Parameter[], path: Path): Problem | undefined {
  if (value === '' || isExpression(value)) return undefined;
  for (let at = 0; at < definitions.length; at++) {
    const { options } = definitions[at] as Parameter;
    if (!options || options.includes(value as string)) return undefined;
  }
  const choices = [...new Set(definitions.flatMap(({ options = [] }) => options.map(String)))];
  const text = typeof value === 'object' ? kindOf(value) : shorten(String(value), 60);
  if (choices.includes(text) || text.includes('{{')) return undefined;
  if (text === 'python' && choices.includes('pythonNative')) {
    const suggestion = 'Use pythonNative, which has only _items and _item, or JavaScript.';
    return warning('unavailable-node', 'n8n 2 no longer has the language "python" (Pyodide).', suggestion);
  }

  const name = path.length === 1 ? String(path[0]) : '';
  const repair = sameApartFromCase(text, choices);
  const isSlip = selectors.has(name) && !repair && choices.some((choice) => distance(choice, text) <= 2);
  const fails = isSlip || ((name === 'resource' || name === 'operation') && text !== '__CUSTOM_API_CALL__');
  const suggestion = `${didYouMean(text, choices)}The choices here are ${someOf(choices, 15)}.`;
  return (fails ? error : warning)(
    'invalid-option',
    `${pathText(path)} cannot be "${text}".`,
    suggestion,
    repair,
  );
}

const isNumeric = (value: unknown) => typeof value !== 'object' && !Number.isNaN(Number(value));

function locatorProblem(
  value: JsonObject,
  { modes = {}, required }: Parameter,
  path: Path,
): Problem | undefined {
  const { mode, value: text } = value;
  if (typeof mode !== 'string' || typeof text !== 'string' || !Object.hasOwn(modes, mode)) return undefined;
  // The patterns are n8n's, and some are slow on long text.
  if ((text === '' && required) || isExpression(text) || text.length > 500) return undefined;
  const broken = modes[mode]?.find((pattern) => !new RegExp(`^${pattern}$`).test(text));
  if (broken === undefined) return undefined;
  const message = `${pathText(path)} is not a valid value for the mode "${mode}".`;
  return error(
    'invalid-value',
    message,
    `Choose another mode, or give a value that matches ${shorten(broken, 120)}`,
  );
}

function mapperProblem(mapper: JsonObject, { inserts }: Parameter, path: Path): Problem | undefined {
  if (mapper.mappingMode !== 'defineBelow' || !Array.isArray(mapper.schema) || !('value' in mapper))
    return undefined;
  for (const column of mapper.schema) {
    if (!isObject(column) || typeof column.id !== 'string') continue;
    const value = isObject(mapper.value) ? mapper.value[column.id] : undefined;
    if (inserts && column.required && value === undefined) {
      const message = `${pathText(path)} has no value for the required column "${column.id}".`;
      return error('required-parameter', message, 'Give it one.');
    }
    if (column.type === 'number' && typeof value === 'string' && !isExpression(value) && !isNumeric(value)) {
      return wrongKind(value, 'a number', [...path, 'value', column.id], true);
    }
  }
  return undefined;
}

/** Filters and assignments keep their entries in a list under this key. */
function entriesProblem(value: unknown, key: string, path: Path): Problem | undefined {
  if (!isObject(value)) return wrongKind(value, `an object with "${key}"`, path, false);
  const entries = value[key];
  if (entries === undefined || Array.isArray(entries)) return undefined;
  const problem = notAList(entries, [...path, key]);
  return { ...problem, repair: problem.repair && { ...value, [key]: problem.repair } };
}

const isCertain = (definitions: Parameter[], path: Path) =>
  path.length === 1 && definitions.every(({ type }) => type === definitions[0]?.type);

/** `definitions` are those of the parameter that apply; the last is in effect. */
export function valueProblem(value: unknown, definitions: Parameter[], path: Path): Problem | undefined {
  const parameter = definitions[definitions.length - 1] as Parameter;
  if (value === null || value === '' || isExpression(value)) return undefined;
  if (isLocator(parameter)) return isObject(value) ? locatorProblem(value, parameter, path) : undefined;

  switch (parameter.type) {
    case undefined:
      if (isToolName(parameter) && typeof value === 'string' && /^\d|\W/.test(value)) {
        const message = `${pathText(path)} may hold only letters, digits and "_", and no digit first.`;
        return error('invalid-value', message, 'Take out the spaces and other characters.');
      }
      if (!isObject(value) || value.__rl) return undefined;
      if (isCertain(definitions, path)) return wrongKind(value, 'text', path, true);
      // Free values, such as those of a request body, are declared as text too.
      return parameter.name === 'value' ? undefined : wrongKind(value, 'text', path, false);
    case 'number':
      if (isNumeric(value)) return undefined;
      return wrongKind(value, 'a number', path, isCertain(definitions, path) && !isObject(value));
    case 'boolean': {
      const repair = value === 'true' || value === 'false' ? value === 'true' : undefined;
      return typeof value === 'boolean' ? undefined : wrongKind(value, 'true or false', path, false, repair);
    }
    case 'options':
      return isObject(value) && value.__rl ? undefined : optionProblem(value, definitions, path);
    case 'multiOptions':
      if (!Array.isArray(value)) return undefined;
      return value
        .map((item, index) => optionProblem(item, definitions, [...path, index]))
        .filter((problem) => problem !== undefined)
        .map((problem) => ({ ...problem, repair: undefined }))[0];
    case 'json':
      if (typeof value !== 'string' || value.includes('{{') || tryParseJson(value) !== undefined)
        return undefined;
      return warning(
        'invalid-value',
        `${pathText(path)} is not valid JSON.`,
        'Check its quotes, commas and brackets.',
      );
    case 'filter':
      return entriesProblem(value, 'conditions', path);
    case 'assignmentCollection':
      return entriesProblem(value, 'assignments', path);
    case 'resourceMapper':
      return isObject(value) ? mapperProblem(value, parameter, path) : undefined;
    default:
      return undefined;
  }
}

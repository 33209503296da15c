import { isObject } from '../json.ts';
import { conditionText } from '../nodes/conditions.ts';
import type { Entry } from '../nodes/definitions.ts';
import { isExpression, type Scope } from '../nodes/scope.ts';
import { defaultOf, isToolName, type Parameter } from '../nodes/types.ts';
import { didYouMean } from '../suggest.ts';
import { count } from '../text.ts';
import { cronFault } from './cron.ts';
import { checkText, checkTexts, type TextCheck } from './expressions.ts';
import { error, type Path, pathText, type Report, softened, type Trail, warning } from './rules.ts';
import { isEmpty, notAList, valueProblem, wrongKind } from './values.ts';

export interface ParameterCheck extends TextCheck {
  type: string;
  /** For what n8n checks before it publishes. */
  publishing: Report;
}

/** Where schedules, the old Cron node and polling triggers keep a cron expression. */
const isCron = (name: string, type: string) =>
  name === 'cronExpression' || (name === 'expression' && type.endsWith('.scheduleTrigger'));

const isBlank = (value: unknown) =>
  !value ||
  (typeof value === 'object' && (Object.keys(value).length === 0 || (isObject(value) && value.value === '')));

/** How a value falls short of what its definition demands, if it does. */
function shortfall(parameter: Parameter, value: unknown, isTopLevel: boolean): string | undefined {
  const { required, many, leastItems, groups } = parameter;
  if (leastItems && groups && isTopLevel) {
    const sizeOf = (group: string) => [(isObject(value) && value[group]) || []].flat().length;
    const short = Object.keys(groups).find((group) => sizeOf(group) < leastItems);
    if (short !== undefined) return `needs at least ${count(leastItems, 'item')} in "${short}"`;
  }
  if (!required && !isToolName(parameter)) return undefined;
  const isLacking =
    many === undefined
      ? isEmpty(parameter, value)
      : Array.isArray(value) && value.some((item) => isEmpty(parameter, item));
  return isLacking ? 'is required, and is empty' : undefined;
}

function checkRequired(scope: Scope, path: Path, { publishing }: ParameterCheck): void {
  const { demanded } = scope.index;
  for (let position = 0; position < demanded.length; position++) {
    const entry = demanded[position] as Entry;
    const definitions = scope.applying(entry);
    for (let at = 0; at < definitions.length; at++) {
      const parameter = definitions[at] as Parameter;
      const fault = shortfall(parameter, scope.value(entry.name), path.length === 0);
      if (fault === undefined) continue;
      const here = [...path, entry.name];
      const subject = pathText(here) + (parameter.label ? ` ("${parameter.label}")` : '');
      publishing(here, error('required-parameter', `${subject} ${fault}.`, 'Give it a value.'));
      break;
    }
  }
}

function reportIgnored(scope: Scope, name: string, path: Path, { running, type }: ParameterCheck): void {
  if (isBlank(scope.given[name])) return;
  const others = scope.index.entries.get(name)?.parameters;
  if (others?.some((parameter) => defaultOf(parameter) === scope.given[name])) return;
  const [only, second] = others ?? [];
  const condition = only && !second ? `It applies when ${conditionText(only)}. ` : '';
  const hint = others ? condition : didYouMean(name, scope.index.entries.keys());
  const message = `${pathText(path)} ${others ? 'does not apply with these settings' : 'is not a parameter of this version of the node'}, so n8n drops it.`;
  running(path, warning('ignored-parameter', message, `${hint}See \`n8nctl nodes show ${type}\`.`));
}

function hasMembers(value: object): boolean {
  for (const _ in value) return true;
  return false;
}

function checkMembers(
  parameters: Parameter[],
  value: unknown,
  parent: Scope,
  path: Trail,
  check: ParameterCheck,
  hasRequired: boolean,
): void {
  if (isObject(value)) {
    if (hasRequired || hasMembers(value))
      checkScope(parent.below(parameters, value), path, check, hasRequired);
  } else if (isExpression(value)) checkText(value, path, check);
  else if (!isBlank(value)) check.running(path, wrongKind(value, 'an object', path, false));
}

const groupNames = ({ groups = {} }: Parameter) => `"${Object.keys(groups).join('" or "')}"`;

function checkGroups(
  parameter: Parameter,
  value: unknown,
  parent: Scope,
  path: Trail,
  check: ParameterCheck,
): void {
  const { groups = {}, many } = parameter;
  if (!isObject(value)) {
    if (isBlank(value) || isExpression(value)) return;
    check.running(path, wrongKind(value, `an object with ${groupNames(parameter)}`, path, false));
    return;
  }
  // n8n looks for required members only in a group at the top level.
  const hasRequired = path.length === 1 && many !== false;
  for (const name in value) {
    const content = value[name];
    const members = Object.hasOwn(groups, name) ? groups[name] : undefined;
    if (!members && isBlank(content)) continue;
    path.push(name);
    if (!members) {
      const message = `${pathText(path)} is not a parameter of this node, so n8n drops it.`;
      check.running(path, warning('ignored-parameter', message, `Use ${groupNames(parameter)}.`));
    } else if (!many) checkMembers(members, content, parent, path, check, hasRequired);
    else if (!Array.isArray(content)) check.publishing(path, notAList(content, path));
    else {
      for (let index = 0; index < content.length; index++) {
        path.push(index);
        checkMembers(members, content[index], parent, path, check, hasRequired);
        path.pop();
      }
    }
    path.pop();
  }
}

function checkValue(
  value: unknown,
  definitions: Parameter[],
  scope: Scope,
  path: Trail,
  check: ParameterCheck,
): void {
  const parameter = definitions[definitions.length - 1] as Parameter;
  if (parameter.fields) {
    checkMembers(parameter.fields, value, scope, path, check, false);
    return;
  }
  const problem = valueProblem(value, definitions, path);
  if (problem) {
    // n8n checks the form of a value before it publishes, but only at the top level.
    const reportForm = path.length === 1 ? check.publishing : softened(check.running);
    (problem.rule === 'invalid-value' ? reportForm : check.running)(path, problem);
  }
  if (typeof value !== 'string') {
    checkTexts(value, path, check);
    return;
  }
  checkText(value, path, check, parameter);
  const fault =
    isCron(parameter.name, check.type) && !value.includes('{{') && cronFault(value.replace(/^=/, ''));
  if (fault) {
    const suggestion = 'Write [second] minute hour day month weekday, with numbers, names and * , - / only.';
    check.running(path, error('invalid-cron', `The cron expression never fires: ${fault}.`, suggestion));
  }
}

/** Checks one level of parameters, and all below it. */
export function checkScope(scope: Scope, path: Trail, check: ParameterCheck, hasRequired = true): void {
  if (hasRequired) checkRequired(scope, path, check);
  const { given } = scope;
  for (const name in given) {
    const value = given[name];
    const definitions = scope.definitions(name);
    const parameter = definitions.length > 0 ? definitions[definitions.length - 1] : undefined;
    path.push(name);
    if (!parameter) reportIgnored(scope, name, path, check);
    else if (parameter.groups) checkGroups(parameter, value, scope, path, check);
    else if (parameter.many && Array.isArray(value) && parameter.type !== 'multiOptions') {
      for (const [index, item] of value.entries())
        checkValue(item, definitions, scope, [...path, index], check);
    } else checkValue(value, definitions, scope, path, check);
    path.pop();
  }
}

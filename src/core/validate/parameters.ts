import { isObject } from '../json.ts';
import { conditionText } from '../nodes/conditions.ts';
import { isExpression, Scope } from '../nodes/scope.ts';
import { defaultOf, type Parameter } from '../nodes/types.ts';
import { didYouMean } from '../suggest.ts';
import { count } from '../text.ts';
import { cronFault } from './cron.ts';
import { checkText, checkTexts, type TextCheck } from './expressions.ts';
import { error, type Path, pathText, type Report, softened, warning } from './rules.ts';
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
  if (!required) return undefined;
  const isLacking =
    many === undefined
      ? isEmpty(parameter, value)
      : Array.isArray(value) && value.some((item) => isEmpty(parameter, item));
  return isLacking ? 'is required, and is empty' : undefined;
}

function checkRequired(scope: Scope, path: Path, { publishing }: ParameterCheck): void {
  scope.index.demanded.forEach((name) => {
    const definitions = scope.definitions(name);
    for (let at = 0; at < definitions.length; at++) {
      const parameter = definitions[at] as Parameter;
      const fault = shortfall(parameter, scope.value(name), path.length === 0);
      if (fault === undefined) continue;
      const subject = pathText([...path, name]) + (parameter.label ? ` ("${parameter.label}")` : '');
      publishing([...path, name], error('required-parameter', `${subject} ${fault}.`, 'Give it a value.'));
      return;
    }
  });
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

function checkMembers(
  parameters: Parameter[],
  value: unknown,
  parent: Scope,
  path: Path,
  check: ParameterCheck,
  hasRequired: boolean,
): void {
  if (isObject(value)) checkScope(new Scope(parameters, value, parent), path, check, hasRequired);
  else if (isExpression(value)) checkText(value, path, check);
  else if (!isBlank(value)) check.running(path, wrongKind(value, 'an object', path, false));
}

function checkGroups(
  parameter: Parameter,
  value: unknown,
  parent: Scope,
  path: Path,
  check: ParameterCheck,
): void {
  const { groups = {}, many } = parameter;
  const names = Object.keys(groups);
  if (!isObject(value)) {
    if (isBlank(value) || isExpression(value)) return;
    check.running(path, wrongKind(value, `an object with "${names.join('" or "')}"`, path, false));
    return;
  }
  // n8n looks for required members only in a group at the top level.
  const hasRequired = path.length === 1 && many !== false;
  for (const [name, content] of Object.entries(value)) {
    const here = [...path, name];
    const members = Object.hasOwn(groups, name) ? groups[name] : undefined;
    if (!members) {
      if (isBlank(content)) continue;
      const message = `${pathText(here)} is not a parameter of this node, so n8n drops it.`;
      check.running(here, warning('ignored-parameter', message, `Use "${names.join('" or "')}".`));
    } else if (!many) checkMembers(members, content, parent, here, check, hasRequired);
    else if (!Array.isArray(content)) check.publishing(here, notAList(content, here));
    else {
      for (const [index, item] of content.entries()) {
        checkMembers(members, item, parent, [...here, index], check, hasRequired);
      }
    }
  }
}

function checkValue(
  value: unknown,
  definitions: Parameter[],
  scope: Scope,
  path: Path,
  check: ParameterCheck,
): void {
  const parameter = definitions.at(-1) as Parameter;
  if (parameter.fields) {
    checkMembers(parameter.fields, value, scope, path, check, false);
    return;
  }
  const problem = valueProblem(value, definitions, path);
  // n8n checks the form of a value before it publishes, but only at the top level.
  const reportForm = path.length === 1 ? check.publishing : softened(check.running);
  if (problem) (problem.rule === 'invalid-value' ? reportForm : check.running)(path, problem);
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
export function checkScope(scope: Scope, path: Path, check: ParameterCheck, hasRequired = true): void {
  if (hasRequired) checkRequired(scope, path, check);
  for (const name in scope.given) {
    const value = scope.given[name];
    const here = [...path, name];
    const definitions = scope.definitions(name);
    const parameter = definitions.at(-1);
    if (!parameter) reportIgnored(scope, name, here, check);
    else if (parameter.groups) checkGroups(parameter, value, scope, here, check);
    else if (parameter.many && Array.isArray(value) && parameter.type !== 'multiOptions') {
      for (const [index, item] of value.entries())
        checkValue(item, definitions, scope, [...here, index], check);
    } else checkValue(value, definitions, scope, here, check);
  }
}

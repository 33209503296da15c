import { isObject } from '../json.ts';
import { cronFault } from '../validate/cron.ts';
import type { WorkflowDocument, WorkflowNode } from './types.ts';
import { scheduleNodes } from './webhooks.ts';

function cronExpressionsOf({ parameters = {} }: WorkflowNode): string[] {
  const rules = isObject(parameters.rule) ? [parameters.rule.interval].flat() : [];
  return rules
    .flatMap((rule) => (isObject(rule) && rule.field === 'cronExpression' ? rule.expression : []))
    .filter(
      (expression): expression is string => typeof expression === 'string' && !expression.includes('{{'),
    );
}

export function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

/** Why a schedule of this workflow can never fire. n8n 2.41 publishes such a workflow without a word. */
export function scheduleFault(workflow: Pick<WorkflowDocument, 'nodes' | 'settings'>): string | undefined {
  const schedules = scheduleNodes(workflow);
  for (const node of schedules) {
    const fault = cronExpressionsOf(node)
      .map((expression) => cronFault(expression.replace(/^=/, '')))
      .find(Boolean);
    if (fault) return `The cron expression of "${node.name}" never fires: ${fault}.`;
  }
  const { timezone = 'DEFAULT' } = workflow.settings ?? {};
  if (schedules.length === 0 || timezone === 'DEFAULT' || !timezone || isTimeZone(String(timezone)))
    return undefined;
  return `The workflow's time zone "${timezone}" does not exist, so its schedule never fires.`;
}

import { canonicalJson, type JsonObject } from '../json.ts';

/** PUT merges settings, so one is cleared by sending the value that means "as if it were not set". */
const restingValues: JsonObject = {
  timezone: 'DEFAULT',
  errorWorkflow: 'DEFAULT',
  executionTimeout: -1,
  executionOrder: 'v0',
  callerPolicy: 'workflowsFromSameOwner',
  callerIds: '',
  binaryMode: 'separate',
  availableInMCP: false,
  timeSavedPerExecution: 0,
  saveDataErrorExecution: 'all',
  saveDataSuccessExecution: 'all',
  saveManualExecutions: true,
  saveExecutionProgress: false,
};

export const clearableSettings = Object.keys(restingValues);

/** n8n lists these as writable and answers 200, but only its editor can change them. */
export const editorOnlySettings: readonly string[] = ['binaryMode', 'credentialResolverId'];

const isUnset = (key: string, value: unknown) =>
  value === undefined ||
  value === null ||
  value === 'DEFAULT' ||
  (key === 'executionTimeout' && value === -1);

const without = (settings: JsonObject | null | undefined, isLeftOut: typeof isUnset): JsonObject =>
  Object.fromEntries(Object.entries(settings ?? {}).filter(([key, value]) => !isLeftOut(key, value)));

/** The settings that have a value. Exports spell "no value" in ways that n8n's API refuses. */
export const givenSettings = (settings: JsonObject | null | undefined): JsonObject =>
  without(settings, isUnset);

/** The settings that make a difference. 1.x adds some at their resting value to every workflow. */
export const effectiveSettings = (settings: JsonObject | null | undefined): JsonObject =>
  without(settings, (key, value) => isUnset(key, value) || value === restingValues[key]);

/**
 * The values to send so that `stored` becomes `wanted`. A setting that `wanted` leaves out is kept, or
 * cleared where `exact` is set; null clears one in either case.
 */
export function settingChanges(
  stored: JsonObject | null | undefined,
  wanted: JsonObject,
  exact: boolean,
): JsonObject {
  const changes: JsonObject = {};
  for (const [key, value] of Object.entries(givenSettings(wanted))) {
    const now = stored?.[key] ?? (editorOnlySettings.includes(key) ? restingValues[key] : undefined);
    if (canonicalJson(now) !== canonicalJson(value)) changes[key] = value;
  }
  for (const key of Object.keys(effectiveSettings(stored))) {
    const isCleared = isUnset(key, wanted[key]) && (exact || key in wanted);
    if (isCleared && key in restingValues) changes[key] = restingValues[key];
  }
  return changes;
}

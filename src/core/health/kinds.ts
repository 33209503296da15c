/** In the order in which they are reported. */
export const findingKinds = [
  'instance',
  'failure',
  'stuck',
  'schedule',
  'webhook',
  'reference',
  'draft',
  'key',
  'unknown',
] as const;

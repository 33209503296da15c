export const hostNames = ['claude-code', 'codex', 'opencode'] as const;
export type HostName = (typeof hostNames)[number];

import { claudeCode } from './claude-code.ts';
import { codex } from './codex.ts';
import type { Host } from './host.ts';
import type { HostName } from './names.ts';
import { openCode } from './opencode.ts';

export const hosts: Record<HostName, Host> = { 'claude-code': claudeCode, codex, opencode: openCode };

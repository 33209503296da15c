import type { Spec } from '../core/command.ts';

/** The name of a command's MCP tool. Codex turns hyphens into underscores, so it has none to begin with. */
export const toolName = (spec: Spec): string => ['n8n', ...spec.path].join('_').replaceAll('-', '_');

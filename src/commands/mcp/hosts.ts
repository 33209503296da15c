import { homedir } from 'node:os';
import { join } from 'node:path';
import type { JsonObject } from '../../core/json.ts';
import type { Env } from '../../core/surroundings.ts';
import { codexFolder } from '../../guard/hosts/codex.ts';
import { openCodeConfig } from '../../guard/hosts/opencode.ts';
import type { InstallInput } from './spec.ts';

export interface Host {
  name: string;
  /** Its settings file in each scope that it has. The first is the default. */
  files(cwd: string, env: Env): { project?: string; user: string };
  /** The key under which it lists servers. */
  section: string;
  /** The key of a server's environment. */
  envKey: string;
  /** What starts the server. */
  launch(command: string, args: string[]): JsonObject;
  /** It reads plain JSON alone. */
  isStrict?: true;
  nextStep: string;
}

/** Where Electron apps keep their settings. */
function appData(env: Env): string {
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support');
  return (process.platform === 'win32' && env.APPDATA) || env.XDG_CONFIG_HOME || join(homedir(), '.config');
}

const plain = (command: string, args: string[]) => ({ command, args });
const typed = (command: string, args: string[]) => ({ type: 'stdio', command, args });

export const hosts: Record<InstallInput['host'], Host> = {
  'claude-code': {
    name: 'Claude Code',
    files: (cwd, env) => ({
      project: join(cwd, '.mcp.json'),
      user: join(env.CLAUDE_CONFIG_DIR || homedir(), '.claude.json'),
    }),
    section: 'mcpServers',
    envKey: 'env',
    launch: typed,
    isStrict: true,
    nextStep: 'Start Claude Code again, and approve the server if it asks.',
  },
  codex: {
    name: 'Codex',
    files: (cwd, env) => ({
      user: join(codexFolder({ scope: 'user', root: cwd, env }), 'config.toml'),
      project: join(codexFolder({ scope: 'project', root: cwd, env }), 'config.toml'),
    }),
    section: 'mcp_servers',
    envKey: 'env',
    launch: plain,
    nextStep: "Start Codex again. It reads a project's settings only once you trust the project.",
  },
  opencode: {
    name: 'OpenCode',
    files: (cwd, env) => ({
      project: openCodeConfig({ scope: 'project', root: cwd, env }),
      user: openCodeConfig({ scope: 'user', root: cwd, env }),
    }),
    section: 'mcp',
    envKey: 'environment',
    launch: (command, args) => ({ type: 'local', command: [command, ...args] }),
    nextStep: 'Start OpenCode again.',
  },
  cursor: {
    name: 'Cursor',
    files: (cwd) => ({
      project: join(cwd, '.cursor', 'mcp.json'),
      user: join(homedir(), '.cursor', 'mcp.json'),
    }),
    section: 'mcpServers',
    envKey: 'env',
    launch: typed,
    nextStep: "Switch the server on in Cursor's MCP settings.",
  },
  vscode: {
    name: 'VS Code',
    files: (cwd, env) => ({
      project: join(cwd, '.vscode', 'mcp.json'),
      user: join(appData(env), 'Code', 'User', 'mcp.json'),
    }),
    section: 'servers',
    envKey: 'env',
    launch: typed,
    nextStep: 'Run "MCP: List Servers" in VS Code, and start n8nctl.',
  },
  'claude-desktop': {
    name: 'Claude Desktop',
    files: (_, env) => ({ user: join(appData(env), 'Claude', 'claude_desktop_config.json') }),
    section: 'mcpServers',
    envKey: 'env',
    launch: plain,
    isStrict: true,
    nextStep: 'Quit Claude Desktop and open it again.',
  },
};

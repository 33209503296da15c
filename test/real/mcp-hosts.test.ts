import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createHost, hosts } from '../support/hosts.ts';
import { createStub, page } from '../support/stub.ts';

test.each([
  ['claude-code', 'claude-code', ['claude', '--allowedTools', 'mcp__n8nctl', '-p', 'go']],
  ['codex', 'codex', ['codex', 'exec', '-c', 'mcp_servers.n8nctl.required=true', 'go']],
  ['opencode-1', 'opencode', ['opencode', 'run', '--title', 't', 'go']],
  ['opencode-2', 'opencode', ['opencode', 'run', '--standalone', '--title', 't', 'go']],
])(
  '%s starts the installed server, and its model gets the instructions, the skill and a result',
  async (name, flag, argv) => {
    const stub = (await createStub()).on('GET /api/v1/tags', page([{ id: 't', name: 'from-n8n' }]));
    // OpenCode 2 does not wait for its servers to start.
    const call = { ...hosts[name].mcp('n8n_tags_list', {}), repeatWhile: /Unknown tool/ };
    const host = await createHost(name, { calls: [call], ports: [stub.port] });
    const env = { SHOP_KEY: stub.key };
    const instances = [{ alias: 'shop', url: stub.url, key: { env: 'SHOP_KEY' } }];
    mkdirSync(join(host.home, '.config/n8nctl'), { recursive: true });
    writeFileSync(
      join(host.home, '.config/n8nctl/instances.json'),
      JSON.stringify({ version: 1, instances }),
    );
    expect(await host.run(['n8nctl', 'mcp', 'install', '--host', flag])).toMatchObject({ code: 0 });
    expect(await host.run(['n8nctl', 'agent', 'skill', '--host', flag])).toMatchObject({ code: 0 });

    const { stderr } = await host.run(argv, { env });
    expect(host.model.results[0], stderr).toContain('from-n8n');
    const seen = JSON.stringify(host.model.requests);
    expect(seen).toContain('Confirm with the user before you publish');
    // Codex lists a skill by its file, and the others by its description.
    expect(seen).toContain(name === 'codex' ? 'n8nctl/SKILL.md' : 'run and debug n8n workflows');
    expect(seen).not.toContain(stub.key);
  },
);

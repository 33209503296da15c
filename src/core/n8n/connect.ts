import type { Folders } from '../context.ts';
import { selectInstance } from '../instances/select.ts';
import { type Caller, defaultTimeoutMs, N8n } from './client.ts';

type Connecting = Omit<Caller, 'timeoutMs' | 'stateFolder'> & {
  folders: Folders;
  timeoutMs: number | undefined;
};

export async function connect(alias: string | undefined, call: Connecting): Promise<N8n> {
  const instance = await selectInstance(alias, call);
  return new N8n(instance, {
    ...call,
    timeoutMs: call.timeoutMs ?? defaultTimeoutMs,
    stateFolder: call.folders.state,
  });
}

import { TransportError } from '../http/failure.ts';
import { type HttpReply, headerOf } from '../http/transport.ts';
import { sleep } from '../time.ts';

const pausesMs = [200, 600, 1800];
/** A longer Retry-After is reported, not sat out. */
const longestPauseMs = 60_000;

export const isPassingFault = (reply: HttpReply): boolean => [429, 502, 503, 504].includes(reply.status);

function askedPauseMs(reply: HttpReply): number {
  const value = headerOf(reply, 'retry-after') ?? '';
  return (/^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now()) || 0;
}

/** Repeats a request that is safe to repeat, while its failure looks like a passing one. */
export async function withRetries(
  attempt: () => Promise<HttpReply>,
  signal: AbortSignal,
): Promise<HttpReply> {
  for (const pause of pausesMs) {
    let waitMs = pause * (0.75 + Math.random() / 2);
    try {
      const reply = await attempt();
      waitMs = Math.max(waitMs, askedPauseMs(reply));
      if (!isPassingFault(reply) || waitMs > longestPauseMs) return reply;
    } catch (error) {
      if (!(error instanceof TransportError && error.code === 'reset')) throw error;
    }
    await sleep(waitMs, signal);
  }
  return attempt();
}

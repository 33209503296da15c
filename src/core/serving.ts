// What the webhook listener and the console both do with a request.
import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

/** Text of another length is compared all the same, so the time taken tells nothing of the secret. */
export function isSameSecret(given: string, wanted: string): boolean {
  const [sent, secret] = [Buffer.from(given), Buffer.from(wanted)];
  const isAsLong = sent.length === secret.length;
  return timingSafeEqual(isAsLong ? sent : secret, secret) && isAsLong;
}

/** Gives no body for one that is too large. Its rest is read and dropped, so that the sender sees the answer. */
export function readRequest(request: IncomingMessage, limit: number, done: (body?: Buffer) => void): void {
  let chunks: Buffer[] | undefined = [];
  let size = 0;
  request.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size <= limit) chunks?.push(chunk);
    else if (chunks) {
      chunks = undefined;
      done();
    }
  });
  request.on('end', () => chunks && done(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks, size)));
}

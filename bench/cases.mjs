import { join } from 'node:path';
import { compare, n8nctl, peer, root } from './harness.mjs';

export const bareRequests = [process.execPath, join(root, 'bench/bare-requests.cjs')];
export const official = () => [process.execPath, join(peer('@n8n/cli', '0.15.0'), 'bin/n8n-cli.mjs')];

/**
 * Times a table of commands, each beside `theirs` (the words for @n8n/cli) or else `floor` (requests for a bare
 * Node process). Words are a list, or text that is split at spaces. Where a run needs something of its own,
 * `prepare` makes it untimed, and the words are a function of what it gives.
 */
export async function timeCases(scale, env, cases) {
  for (const [title, { ours, theirs, floor, prepare, exitCode, runs = 3 }] of Object.entries(cases)) {
    const contender = (name, program, words, more) => ({
      name,
      env,
      ...more,
      async before() {
        const given = typeof words === 'function' ? words(await prepare()) : words;
        this.argv = [...program, ...(typeof given === 'string' ? given.split(' ') : given)];
      },
    });
    const rival = theirs
      ? contender('@n8n/cli', official(), theirs)
      : contender('bare requests', bareRequests, floor);
    const own = contender('n8nctl', n8nctl, ours, { exitCode });
    // So each ratio reads as "times faster than the peer" or "times the floor".
    await compare(`${title}, ${scale}`, theirs ? [own, rival] : [rival, own], { runs });
  }
}

import { raw } from 'jq-wasm';
import { CliError, messageOf } from '../../../core/errors.ts';
import { holdBackWasmOptimiser } from '../../../core/http/wasm.ts';
import { redact } from '../../../core/secrets.ts';

/** Every value that the filter gives for this input. */
export async function runJq(filter: string, input: unknown): Promise<unknown[]> {
  const releaseOptimiser = holdBackWasmOptimiser();
  try {
    // Masked first, since a filter could respell a secret. The space keeps `-1` from being read as a flag.
    const lines = await raw(redact(JSON.stringify(input)), ` ${filter}`, ['-c']);
    return lines.split('\n').flatMap((line) => (line === '' ? [] : [JSON.parse(line)]));
  } catch (error) {
    const said = messageOf(error)
      .replace(/^jq: error( \(at [^)]*\))?: /, '')
      .replace(/\njq: \d+ compile errors?/, '');
    const hint = 'Look at the input with -o json. A list is an array, so start with .[] to reach its items.';
    throw new CliError('usage', `--jq failed: ${said.trim()}`, hint, { code: 'jq' });
  } finally {
    releaseOptimiser();
  }
}

/** Finds a syntax error before the command has changed anything. */
export async function checkJq(filter: string): Promise<void> {
  await runJq(`if false then (${filter}\n) else empty end`, {});
}

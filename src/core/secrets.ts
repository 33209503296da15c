/** Masking a shorter value wherever it occurs would garble ordinary words. */
const shortestSecret = 12;

/** Starts every masked secret in output, so that a masked copy is recognised when it comes back. */
export const maskMarker = '[n8nctl-masked:';

/** Marks each place where a reply was cut short, so that such a copy is never saved as a workflow. */
export const shortenedMarker = '[n8nctl-shortened';

const known = new Set<string>();

/** At most the last four characters, and none of a value so short that they would give it away. */
export const lastFour = (secret: string): string =>
  secret.length < shortestSecret ? '****' : `****${secret.slice(-4)}`;

/** From now on this value is masked in everything that the process prints. */
export function rememberSecret(secret: string): void {
  if (secret.length >= shortestSecret) known.add(secret);
}

export function redact(text: string): string {
  let result = text;
  for (const secret of known) {
    if (result.includes(secret))
      result = result.replaceAll(secret, () => `${maskMarker}${secret.slice(-4)}]`);
  }
  return result;
}

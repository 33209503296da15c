import { CliError, messageOf, systemCode } from '../errors.ts';
import type { Env } from '../surroundings.ts';

export type FailureCause =
  'dns' | 'connection_refused' | 'timeout' | 'tls' | 'reset' | 'proxy' | 'too_large' | 'network';

const tlsCodes = /CERT|SSL|TLS|EPROTO|UNABLE_TO_VERIFY|UNABLE_TO_GET_ISSUER/;
const resetCodes = /^(ECONNRESET|EPIPE|UND_ERR_SOCKET|UND_ERR_RES_CONTENT_LENGTH_MISMATCH|Z_BUF_ERROR)$/;
/** undici has no code for a proxy's refusal, only these two messages. */
const proxyRefusal = /^Proxy (?:response|Authentication Required) \((\d+)\)/;

/** A request that got no complete reply. `sent` is false only where the server cannot have acted on it. */
export class TransportError extends CliError {
  readonly sent: boolean;

  constructor(cause: FailureCause, message: string, hint: string, sent: boolean) {
    super('unreachable', message, hint, { code: cause });
    this.sent = sent;
  }
}

export function transportError(error: unknown, url: URL, sent: boolean, env: Env): TransportError {
  // Trying several addresses fails with one error for each.
  const first: unknown = error instanceof AggregateError ? error.errors[0] : error;
  const code = systemCode(first) ?? '';
  // These name the proxy where it is the proxy that failed.
  const { hostname, address, port } = first as { hostname?: string; address?: string; port?: number };
  const failure = (cause: FailureCause, message: string, hint: string) =>
    new TransportError(cause, message, hint, sent);

  const proxyStatus = proxyRefusal.exec(messageOf(first))?.[1];
  if (proxyStatus) {
    const message = `The proxy answered HTTP ${proxyStatus} in place of connecting to ${url.host}.`;
    const remedy =
      proxyStatus === '407' ? 'Give its login, like http://user:password@proxy:3128' : 'Check the proxy';
    return new TransportError('proxy', message, `${remedy}, or add the host to NO_PROXY.`, false);
  }
  if (!sent && (code === 'EPERM' || code === 'EACCES' || env.CODEX_SANDBOX_NETWORK_DISABLED)) {
    const message = `Cannot reach ${url.host}: a sandbox or a firewall blocks the network here.`;
    return failure('network', message, 'An agent must ask to run this outside its sandbox.');
  }
  if (code === 'ENOTFOUND' || code.startsWith('EAI_')) {
    const message = `DNS lookup failed: the name ${hostname ?? url.hostname} does not resolve.`;
    return failure('dns', message, 'Check the spelling of the host, and your network or VPN.');
  }
  if (code === 'ECONNREFUSED') {
    const message = `Connection refused by ${address}:${port} on the way to ${url.origin}.`;
    return failure(
      'connection_refused',
      message,
      'Check that the server is running, and its port and any proxy.',
    );
  }
  if (code === 'ETIMEDOUT' || code === 'UND_ERR_CONNECT_TIMEOUT') {
    return failure(
      'timeout',
      `Connecting to ${url.host} timed out.`,
      'Check the address, the firewall and your VPN.',
    );
  }
  if (code === 'ERR_SSL_WRONG_VERSION_NUMBER' || code === 'ERR_SSL_PACKET_LENGTH_TOO_LONG') {
    return failure('tls', `TLS failed: ${url.host} does not speak HTTPS.`, 'Try the URL with http://.');
  }
  if (tlsCodes.test(code)) {
    const hint = 'For a private certificate authority, give its certificate to the instance with --ca-file.';
    return failure('tls', `TLS failed for ${url.host}: ${messageOf(first).trim()}.`, hint);
  }
  if (resetCodes.test(code)) {
    const message = `The connection to ${url.host} was cut before the reply was complete.`;
    return failure('reset', message, 'Check the server and any proxy before it, then try again.');
  }
  return failure('network', `Cannot reach ${url.host}: ${messageOf(first)}.`, 'Check the URL and any proxy.');
}

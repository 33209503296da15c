// undici's entry point loads fetch, WebSocket and more, for about 35 ms. These files are not its public
// API, so its version is pinned and no other file names them.
import type { Dispatcher } from 'undici';
import Agent from 'undici/lib/dispatcher/agent.js';
import Base from 'undici/lib/dispatcher/dispatcher.js';
import { CliError } from '../errors.ts';
import type { Env } from '../surroundings.ts';

export interface Route {
  /** Gives the proxy variables. */
  env: Env;
  /** PEM certificates to trust in place of the usual ones. */
  ca?: string | undefined;
}

const dispatchers = new Map<string, Promise<Dispatcher>>();

function proxySettings(env: Env) {
  const withScheme = (url = '') => (url === '' || url.includes('://') ? url : `http://${url}`);
  return {
    httpProxy: withScheme(env.http_proxy || env.HTTP_PROXY),
    httpsProxy: withScheme(env.https_proxy || env.HTTPS_PROXY),
    noProxy: env.no_proxy || env.NO_PROXY || '',
  };
}

async function create(
  proxies: ReturnType<typeof proxySettings>,
  ca: string | undefined,
): Promise<Dispatcher> {
  const options = {
    connect: ca ? { ca } : {},
    // n8n announces 5 s and closes at 6 s; leaving well before avoids racing that close.
    keepAliveMaxTimeout: 3000,
    keepAliveTimeout: 3000,
    // A name may have several addresses: `localhost` is ::1 first, where n8n may not listen. Node gives up
    // on each but the last after 250 ms, which is less than the round trip to a distant server.
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: 1500,
  };
  if (!proxies.httpProxy && !proxies.httpsProxy) return new Agent(options);

  const [{ default: ProxyAgent }, { default: connect }] = await Promise.all([
    import('undici/lib/dispatcher/env-http-proxy-agent.js'),
    import('undici/lib/api/api-connect.js'),
  ]);
  // undici's entry point does this, and tunnels need it.
  Base.prototype.connect = connect;
  try {
    // Proxies commonly refuse CONNECT to ports other than 443, so plain HTTP is not tunnelled.
    return new ProxyAgent({ ...options, ...proxies, proxyTunnel: false });
  } catch {
    throw new CliError(
      'usage',
      'HTTP_PROXY or HTTPS_PROXY is not a valid URL.',
      'Set it like http://proxy:3128.',
    );
  }
}

/** One pool of kept-alive connections for each way of reaching servers. */
export function dispatcherFor(route: Route): Promise<Dispatcher> {
  const proxies = proxySettings(route.env);
  const key = JSON.stringify([proxies, route.ca]);
  const dispatcher = dispatchers.get(key) ?? create(proxies, route.ca);
  dispatchers.set(key, dispatcher);
  return dispatcher;
}

import { stringify } from 'yaml';
import { CliError } from '../errors.ts';
import { ownCommand } from '../installation.ts';
import type { Env } from '../surroundings.ts';
import { shellWord } from '../text.ts';
import { secretVariables } from './config/secrets.ts';
import type { Config } from './config/types.ts';
import { type Address, formatAddress } from './sources/listener.ts';

export interface Target {
  config: Config;
  /** The variables that tell n8nctl where its folders, programs, time zone and instance are. */
  env: Env;
  address: Address;
  image: string;
}

/** Debian's cron refuses a longer command. */
const longestCronCommand = 998;

const enabledSources = ({ sources }: Config) => [...sources.values()].filter((source) => source.enabled);
const secretsNeeded = (config: Config) => [...new Set(enabledSources(config).flatMap(secretVariables))];
const hasWebhook = (config: Config) => enabledSources(config).some(({ kind }) => kind === 'webhook');
const comments = (...lines: (string | false)[]) => lines.flatMap((line) => (line ? `# ${line}` : []));

/** What is left to the user, since it is secret. */
const variablesNeeded = ({ config, env }: Target) => [
  ...secretsNeeded(config),
  ...(env.N8N_URL && !env.N8NCTL_INSTANCE ? ['N8N_API_KEY'] : []),
];

/** A sink that names no instance must reach the same one as it does here, and never fall back on the default. */
function assignments(env: Env): [name: string, value: string][] {
  const instance = env.N8NCTL_INSTANCE ? 'N8NCTL_INSTANCE' : 'N8N_URL';
  const names = ['PATH', 'TZ', 'N8NCTL_HOME', 'XDG_CONFIG_HOME', 'XDG_DATA_HOME', instance];
  return names.flatMap((name) => (env[name] ? [[name, env[name]] as [string, string]] : []));
}

function crontab(target: Target): string {
  const { config, env } = target;
  const words = [...ownCommand(), 'trigger', 'run', '--config', config.file].map(shellWord);
  const settings = assignments(env).map(([name, value]) => `${name}=${shellWord(value)}`);
  // cron reads % as a line break. Outside the quotes, the backslash is harmless to a cron that does not.
  const command = [...settings, ...words, '>/dev/null'].join(' ').replaceAll('%', "'\\%'");
  if (/[\r\n]/.test(command))
    throw new CliError('usage', 'A path holds a line break, which a crontab cannot.', 'Rename the folder.');
  if (Buffer.byteLength(command) > longestCronCommand) {
    const message = `With your PATH, the line is longer than the ${longestCronCommand} bytes that cron takes.`;
    throw new CliError('usage', message, 'Export it with a PATH of only the folders that your sources need.');
  }
  const secrets = variablesNeeded(target);
  return [
    ...comments(
      'Fires the n8nctl triggers that are due. Add it with `crontab -e`.',
      hasWebhook(config) && 'Webhooks need `n8nctl trigger serve` as well.',
      secrets.length > 0 && `Set ${secrets.join(', ')} above this line, as NAME=value.`,
    ),
    `* * * * * ${command}`,
  ].join('\n');
}

function systemd(target: Target): string {
  const { config, env, address } = target;
  const quoted = (word: string) => JSON.stringify(word.replaceAll('%', '%%'));
  const words = [
    ...ownCommand(),
    'trigger',
    'serve',
    '--config',
    config.file,
    '--listen',
    formatAddress(address),
  ];
  const secrets = variablesNeeded(target);
  return [
    ...comments(
      'Save as ~/.config/systemd/user/n8nctl-triggers.service, then run:',
      '  systemctl --user enable --now n8nctl-triggers && loginctl enable-linger',
      secrets.length > 0 && `Set ${secrets.join(', ')} in ~/.config/n8nctl/triggers.env, as NAME=value.`,
    ),
    '[Unit]',
    'Description=n8nctl trigger hub',
    '',
    '[Service]',
    `ExecStart=${words.map((word) => quoted(word).replaceAll('$', '$$$$')).join(' ')}`,
    ...assignments(env).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
    'EnvironmentFile=-%E/n8nctl/triggers.env',
    'Restart=on-failure',
    'RestartSec=5',
    '# Only n8nctl gets SIGTERM, so that runs in progress can end.',
    'KillMode=mixed',
    'TimeoutStopSec=75',
    '',
    '[Install]',
    'WantedBy=default.target',
  ].join('\n');
}

function kubernetes({ config, address: { port }, image }: Target): string {
  const name = 'n8nctl-triggers';
  const labels = { app: name };
  const isServed = enabledSources(config).some(({ kind }) => kind === 'webhook' || kind === 'watch');
  const verb = isServed ? ['serve', '--listen', `0.0.0.0:${port}`] : ['run'];
  const container = {
    name: 'n8nctl',
    image,
    command: ['n8nctl', 'trigger', ...verb, '--config', '/etc/n8nctl/triggers.yaml'],
    env: [
      { name: 'N8NCTL_HOME', value: '/var/lib/n8nctl' },
      // A container is in UTC, which would move the sources that name no zone.
      { name: 'TZ', value: new Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC' },
    ],
    envFrom: [{ secretRef: { name: `${name}-env`, optional: true } }],
    volumeMounts: [
      { name: 'config', mountPath: '/etc/n8nctl', readOnly: true },
      { name: 'state', mountPath: '/var/lib/n8nctl' },
    ],
    ...(isServed && { readinessProbe: { httpGet: { path: '/health', port } } }),
  };
  const pod = {
    securityContext: { fsGroup: 1000 },
    terminationGracePeriodSeconds: 75,
    restartPolicy: isServed ? 'Always' : 'Never',
    containers: [container],
    volumes: [
      { name: 'config', secret: { secretName: name } },
      { name: 'state', persistentVolumeClaim: { claimName: name } },
    ],
  };
  const template = { metadata: { labels }, spec: pod };
  const resource = (apiVersion: string, kind: string, spec: object) =>
    stringify({ apiVersion, kind, metadata: { name }, spec }, { aliasDuplicateObjects: false });

  const storage = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '2Gi' } } };
  const deployment = {
    replicas: 1,
    strategy: { type: 'Recreate' },
    selector: { matchLabels: labels },
    template,
  };
  const job = {
    schedule: '* * * * *',
    concurrencyPolicy: 'Forbid',
    jobTemplate: { spec: { backoffLimit: 0, template } },
  };
  const workload = isServed
    ? [
        resource('apps/v1', 'Deployment', deployment),
        resource('v1', 'Service', { selector: labels, ports: [{ port }] }),
      ]
    : [resource('batch/v1', 'CronJob', job)];
  const variables = ['N8N_URL', 'N8N_API_KEY', ...secretsNeeded(config)].join(', ');
  const header = comments(
    'The trigger file may hold tokens, so it is not copied here. Create its Secret with:',
    `  kubectl create secret generic ${name} --from-file=triggers.yaml=${shellWord(config.file)}`,
    `Put the variables that it needs (${variables}) in the Secret ${name}-env.`,
    'The image must hold n8nctl. If the file has a stateDir, it must be under /var/lib/n8nctl.',
  );
  return `${header.join('\n')}\n${[resource('v1', 'PersistentVolumeClaim', storage), ...workload].join('---\n')}`;
}

export const exporters = { crontab, systemd, kubernetes };

import { Readable } from 'node:stream';
import { commandName, type Spec } from '../../core/command.ts';
import type { Session } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { gather, isStream } from '../../core/streams.ts';
import { dispatch } from '../kit/dispatch.ts';
import type { Answer, Command, Results } from './protocol.ts';

const settings = ['alias', 'url', 'apiKey', 'description', 'policy', 'webhookUrl', 'default'];

/** All that a request can reach. No field here names a file, a variable or a program. */
const offered: Record<Command, readonly string[]> = {
  'instances list': [],
  'instances add': settings,
  'instances update': settings,
  'instances remove': ['alias'],
  'instances use': ['alias'],
  'instances test': ['alias'],
  'workflows graph': ['instance', 'workflow', 'execution', 'live'],
  health: ['instance', 'since', 'strict'],
  'trigger status': [],
  'trigger history': ['source', 'status', 'since', 'limit'],
  'trigger show': ['run'],
  'trigger run': ['id', 'payload', 'force'],
  'trigger retry': ['run'],
  'trigger pause': ['id'],
  'trigger resume': ['id'],
};

export const isOffered = (name: string): name is Command => Object.hasOwn(offered, name);

function checkFields(name: Command, fields: JsonObject): void {
  const hint = `It takes ${offered[name].join(', ') || 'no fields'}. The command line has the rest.`;
  const refuse = (message: string) => new CliError('usage', message, hint);
  for (const [key, value] of Object.entries(fields)) {
    if (!offered[name].includes(key)) throw refuse(`The console does not offer "${key}" for ${name}.`);
    if ((key === 'apiKey' || key === 'instance') && typeof value !== 'string')
      throw refuse(`"${key}" must be text.`);
    // Any other text could be taken for a file.
    if (key === 'workflow' && !/^\w[\w-]*$/.test(String(value))) throw refuse('"workflow" must be an id.');
  }
}

/** Runs the offered commands as the command line would, each in a session of its own. */
export class Commands {
  readonly #base: Session;
  readonly #config: string | undefined;
  readonly #running = new Set<Promise<unknown>>();

  /** `config` is the trigger file of this launch. */
  constructor(base: Session, config: string | undefined) {
    this.#base = base;
    this.#config = config;
  }

  call<Name extends Command>(name: Name, fields: JsonObject = {}): Promise<Answer<Results[Name]>> {
    const work = this.#run(name, fields);
    this.#running.add(work);
    return work.finally(() => this.#running.delete(work)) as Promise<Answer<Results[Name]>>;
  }

  /** Resolves once no command is running. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#running);
  }

  async #run(name: Command, fields: JsonObject): Promise<Answer<unknown>> {
    checkFields(name, fields);
    const base = this.#base;
    const spec = base.tree.commands.find((candidate) => commandName(candidate) === name) as Spec;
    const { instance, apiKey, ...input } = fields as JsonObject & { instance?: string; apiKey?: string };
    const key = apiKey?.trim();
    if (key) input.apiKeyStdin = true;
    if ('config' in spec.input) input.config = this.#config;

    const warnings: string[] = [];
    const { result, exitCode } = await dispatch(spec, input, {
      ...base,
      stdin: key ? () => Readable.from([Buffer.from(key)]) : undefined,
      options: { instance: instance ?? base.options.instance, timeoutMs: base.options.timeoutMs },
      ui: {
        ...base.ui,
        interactive: false,
        note() {},
        warn: (text) => void warnings.push(text),
        progress: () => ({ update() {}, count() {}, stop() {} }),
      },
    });
    return { result: isStream(result) ? await gather(result) : result, exitCode: exitCode(), warnings };
  }
}

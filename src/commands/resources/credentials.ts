import { defineHandler } from '../../core/command.ts';
import { CliError } from '../../core/errors.ts';
import { capabilitiesOf, requireRoute } from '../../core/n8n/capabilities.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { label, type Named } from '../../core/n8n/named.ts';
import { projectIdOf, transfer } from '../../core/projects.ts';
import { checkCredentialData, explainSwitches, isSecretField } from '../../core/resources/credential-data.ts';
import {
  type Credential,
  createCredential,
  credentialSchema,
  credentials,
  findCredential,
  ownerOf,
  updateCredential,
} from '../../core/resources/credentials.ts';
import { rehearseList } from '../../core/resources/rehearsal.ts';
import {
  deleteResource,
  identify,
  listResource,
  perform,
  read,
  requireBodyKey,
  route,
  unlessUnlistable,
} from '../../core/resources/resource.ts';
import { usageOf, warnOfUsage } from '../../core/resources/usage.ts';
import { take } from '../../core/streams.ts';
import { sentence } from '../../core/text.ts';
import { paintStatus } from '../kit/render/status.ts';
import { table } from '../kit/render/table.ts';
import {
  type CredentialInput,
  givesData,
  readCredentialBody,
  readCredentialData,
} from './credential-input.ts';
import { type Maybe, optionalText, requiredText, told, toldTransfer, updatedColumn } from './handlers.ts';

interface Selection {
  credential: string;
}

const columns = [
  { key: 'id' },
  { key: 'name' },
  { key: 'type' },
  { key: 'project', value: (credential: Credential) => ownerOf(credential)?.name },
  updatedColumn,
];

async function* ofType(all: AsyncIterable<Credential>, type: string) {
  for await (const credential of all) if (credential.type === type) yield credential;
}

export const list = defineHandler({
  async run({ type, limit }: { type: Maybe; limit: Maybe<number> }, ctx) {
    const n8n = await ctx.n8n();
    return type === undefined
      ? listResource(n8n, credentials, { limit })
      : take(ofType(listResource(n8n, credentials), type), limit);
  },
  columns,
  empty: 'There are no credentials.',
});

/** Only admins may list credentials, but anyone may read their own by id. */
async function describe(n8n: N8n, reference: string): Promise<Credential> {
  const [found, server] = await Promise.all([identify(n8n, credentials, reference), capabilitiesOf(n8n)]);
  const target = route`GET /credentials/${found.id}`;
  if (found.type && !server.has(target.template)) return found as Credential;
  return { ...found, ...(await read<Credential>(n8n, 'reading credentials', target)) };
}

export const get = defineHandler({
  run: async (input: Selection, ctx) => describe(await ctx.n8n(), input.credential),
  columns,
});

export const schema = defineHandler({
  run: async ({ type }: { type: string }, ctx) => credentialSchema(await ctx.n8n(), type),
  view({ properties, required = [] }, screen) {
    const fields = Object.entries(properties)
      .filter(([, { type }]) => type !== 'notice')
      .map(([name, field]) => ({
        field: name,
        type: field.enum?.join(' | ') ?? field.type,
        notes: [required.includes(name) && 'required', isSecretField(name, field) && 'secret']
          .filter(Boolean)
          .join(', '),
      }));
    return table(fields, [{ key: 'field' }, { key: 'type' }, { key: 'notes' }], screen);
  },
});

export const usage = defineHandler({
  async run({ credential: reference }: Selection, ctx) {
    const n8n = await ctx.n8n();
    // Workflows note a credential's name beside its id, so a name works without the list too.
    const credential = await unlessUnlistable(findCredential(n8n, reference));
    return usageOf(n8n, 'credential', credential ?? { id: reference, name: reference });
  },
  columns: [
    { key: 'id' },
    { key: 'name' },
    { key: 'state', paint: paintStatus },
    { key: 'nodes', text: ({ nodes }) => nodes.join(', ') },
  ],
  empty: 'No workflow uses it.',
});

export const test = defineHandler({
  async run(input: Selection, ctx) {
    const n8n = await ctx.n8n();
    const { id, name } = await identify(n8n, credentials, input.credential);
    const verdict = await perform<{ status: string; message: string }>(n8n, 'testing credentials', {
      ...route`POST /credentials/${id}/test`,
      effect: 'write',
      summary: `test the credential ${label({ id, name })} against its service`,
    });
    if (verdict.status !== 'OK')
      ctx.exitAs(/no testing function/i.test(verdict.message) ? 'unknown' : 'failed');
    return { id, name, ...verdict };
  },
  view: ({ name, status, message }, { color }) =>
    `${status === 'OK' ? color.green(status) : color.red(status)}  ${name}: ${sentence(message)}`,
});

/** n8n stores a name of any length, but then refuses to change the credential's data. */
const isUsableName = (name: string) => name.length >= 3 && name.length <= 128;
const nameRule = 'n8n can only update a credential whose name has 3 to 128 characters.';

async function checkChosenId(n8n: N8n, id: unknown): Promise<void> {
  await requireBodyKey(n8n, 'POST /credentials', 'id', "choosing a credential's id");
  const holder = (await rehearseList(n8n, credentials)).find((credential) => credential.id === id);
  if (!holder) return;
  const hint = 'Leave "id" out, or use `n8nctl credentials update`.';
  throw new CliError('refused', `The credential ${label(holder)} has that id.`, hint, { code: 'conflict' });
}

export const create = defineHandler({
  async run(input: CredentialInput & { project: Maybe }, ctx) {
    const { id, ...body } = await readCredentialBody(input, ctx);
    const name = requiredText(body, 'name', 'NAME');
    const type = requiredText(body, 'type', '--type');
    if (!givesData(input, body)) {
      const hint = `Give it with --file, --secret-env or --secret-stdin. See \`n8nctl credentials schema ${type}\`.`;
      throw new CliError('usage', 'The credential has no data.', hint);
    }
    const n8n = await ctx.n8n();
    const fields = await credentialSchema(n8n, type);
    const data = await readCredentialData(input, body, fields, ctx);
    checkCredentialData(data, fields, type, true);
    if (!isUsableName(name)) ctx.ui.warn(nameRule);
    const projectId = (await projectIdOf(n8n, input.project)) ?? body.projectId;
    if (projectId !== undefined)
      await requireBodyKey(n8n, 'POST /credentials', 'projectId', 'creating a credential in a project');
    if (id !== undefined) await checkChosenId(n8n, id);
    return createCredential(n8n, { ...body, id, name, type, data, projectId }).catch((error) =>
      explainSwitches(error, data, fields),
    );
  },
  view: told('Created', credentials),
});

export const update = defineHandler({
  async run(input: CredentialInput & Selection & { replace: Maybe<boolean> }, ctx) {
    const { id: _, ...body } = await readCredentialBody(input, ctx);
    const name = optionalText(body, 'name');
    if (name !== undefined && !isUsableName(name))
      throw new CliError('usage', nameRule, 'Choose such a name.');
    const hasData = givesData(input, body);
    if (!hasData && (input.replace || Object.keys(body).length === 0)) {
      throw new CliError(
        'usage',
        'Nothing to change.',
        'Give --name, or data with --file or a --secret flag.',
      );
    }
    if (body.projectId !== undefined) {
      throw new CliError(
        'usage',
        'An update cannot change the project.',
        'Use `n8nctl credentials transfer`.',
      );
    }
    const n8n = await ctx.n8n();
    await requireRoute(n8n, 'PATCH /credentials/{id}', 'updating credentials');
    const credential = await describe(n8n, input.credential);
    const type = optionalText(body, 'type') ?? credential.type;
    if (type !== credential.type && !input.replace) {
      const message = `The credential ${label(credential)} has the type ${credential.type}, not ${type}.`;
      throw new CliError('refused', message, 'Pass --replace to change its type and drop its data.');
    }
    if (hasData) {
      const fields = await credentialSchema(n8n, type);
      const data = await readCredentialData(input, body, fields, ctx);
      checkCredentialData(data, fields, type, input.replace === true);
      body.data = data;
    }
    return updateCredential(n8n, credential, body, input.replace);
  },
  view: told('Updated', credentials),
});

export const move = defineHandler({
  async run(input: Selection & { to: string }, ctx) {
    const n8n = await ctx.n8n();
    const credential = await identify(n8n, credentials, input.credential);
    const target = route`PUT /credentials/${credential.id}/transfer`;
    return transfer(n8n, { target, singular: 'credential', item: credential, to: input.to });
  },
  view: toldTransfer,
});

export const remove = defineHandler({
  async run(input: Selection, ctx): Promise<Named> {
    const n8n = await ctx.n8n();
    const credential = await identify(n8n, credentials, input.credential);
    await warnOfUsage(n8n, 'credential', credential);
    await deleteResource(n8n, credentials, credential);
    return credential;
  },
  view: (credential) => `Deleted the credential ${label(credential)}.`,
});

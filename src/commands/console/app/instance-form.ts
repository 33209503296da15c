import type { InstanceSummary } from '../../../core/instances/summary.ts';
import { call, Problem } from './api.ts';
import { type Child, h, show } from './dom.ts';
import { button, notice, openDialog, options } from './parts.ts';

const policies = [
  ['none', 'No limit'],
  ['no-destructive', 'Nothing destructive'],
  ['read-only', 'Read-only'],
] as const;

function field(label: string, control: HTMLInputElement | HTMLSelectElement, help?: Child) {
  const id = `field-${control.name}`;
  control.id = id;
  if (help) control.setAttribute('aria-describedby', `${id}-help`);
  const note = help && h('small', { id: `${id}-help` }, help);
  return h('div', { class: 'field' }, h('label', { for: id }, label), control, note);
}

const input = (name: string, attributes: Parameters<typeof h>[1]) =>
  h('input', { name, autocomplete: 'off', spellcheck: 'false', ...attributes });

/** The command words its errors for a terminal, in flags. */
function inFormWords({ code, message, hint }: Problem) {
  const reworded = message
    .replace('--url', 'The URL')
    .replace('--webhook-url', 'The webhook URL')
    .replace('Standard input', 'The key field');
  return { message: reworded, hint: code === 'no_key' ? 'Paste it into the API key field.' : hint };
}

/** Adds an instance, or edits `stored`. */
export function openInstanceForm(
  stored: InstanceSummary | undefined,
  onSaved: (alias: string) => void,
): void {
  const { body, close } = openDialog(stored ? `Edit ${stored.alias}` : 'Add an instance');
  const problems = h('div', {});
  const keyHelp = h('span', {});
  const key = input('apiKey', { type: 'password' });
  const url = input('url', {
    required: true,
    inputmode: 'url',
    value: stored?.url,
    placeholder: 'https://n8n.example.com',
    oninput: followUrl,
  });
  const webhookUrl = input('webhookUrl', { placeholder: 'Only if webhooks have another address' });
  let wasSameUrl: boolean | undefined;

  /** What belongs to the old server must not follow a new URL, or runs would go on reaching that server. */
  function followUrl(): void {
    const isSameUrl = url.value.trim().replace(/\/+$/, '') === stored?.url;
    if (isSameUrl === wasSameUrl) return;
    wasSameUrl = isSameUrl;
    key.required = !isSameUrl;
    if (stored?.webhookUrl) webhookUrl.value = isSameUrl ? stored.webhookUrl : '';
    const dropped = [stored?.headers && 'the extra headers', stored?.webhookUrl && 'the webhook base URL']
      .filter(Boolean)
      .join(' and ');
    if (!stored) show(keyHelp, 'Create one in n8n under Settings > n8n API.');
    else if (isSameUrl) show(keyHelp, `Leave it blank to keep ${stored.apiKey}.`);
    else show(keyHelp, `A new URL needs the key again${dropped && `, and drops ${dropped}`}.`);
  }

  async function save(event: Event): Promise<void> {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = 'true';
    const fields = { alias: stored?.alias, ...Object.fromEntries(new FormData(form)) };
    const answer = await call(stored ? 'instances update' : 'instances add', fields);
    form.ariaBusy = null;
    if (answer instanceof Problem) {
      show(problems, notice(inFormWords(answer)));
      return form.scrollIntoView({ block: 'end' });
    }
    close();
    onSaved(answer.result.alias);
  }

  const form = h(
    'form',
    { onsubmit: save },
    !stored &&
      field(
        'Alias',
        input('alias', { required: true, placeholder: 'prod' }),
        'The short name that commands use.',
      ),
    field('URL', url),
    field('API key', key, keyHelp),
    field('Description', input('description', { value: stored?.description, placeholder: 'Optional' })),
    field('Webhook base URL', webhookUrl),
    field('Policy', h('select', { name: 'policy' }, options(policies, stored?.policy))),
    problems,
    h(
      'div',
      { class: 'actions' },
      button('Cancel', close),
      h('button', { class: 'primary' }, stored ? 'Save' : 'Add'),
    ),
  );
  followUrl();
  body.append(form);
  form.querySelector('input')?.focus();
}

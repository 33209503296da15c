import { formatAge } from '../../../core/time.ts';
import type { Problem } from './api.ts';
import { type Child, h } from './dom.ts';

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'idle';

/** n8nctl's messages put commands between backticks. */
export const prose = (text: string): Child =>
  text.split(/`(n8nctl [^`]*)`/).map((part, index) => (index % 2 ? h('code', {}, part) : part));

export const badge = (text: string, tone: Tone) => h('span', { class: `badge ${tone}` }, text);

const tones: Record<string, Tone> = {
  ok: 'good',
  succeeded: 'good',
  failed: 'bad',
  failing: 'bad',
  interrupted: 'bad',
  overdue: 'bad',
  paused: 'warn',
  queued: 'warn',
  running: 'busy',
};

/** The status of a run, or the state of a source. */
export const statusBadge = (status: string) => badge(status, tones[status] ?? 'idle');

export const when = (moment: string | null | undefined): Child =>
  moment && h('time', { datetime: moment, title: new Date(moment).toLocaleString() }, formatAge(moment));

interface ButtonOptions {
  kind?: 'primary' | 'danger' | 'link';
  /** What it acts on, for those who hear the button without its row. */
  about?: string;
  /** Not `disabled`, which would drop the keyboard's focus. */
  isOff?: boolean | undefined;
}

export function button(label: string, press: () => unknown, { kind, about, isOff }: ButtonOptions = {}) {
  const attributes = {
    type: 'button',
    class: kind,
    'aria-label': about && `${label} ${about}`,
    'aria-disabled': isOff && 'true',
    onclick: () => void (isOff || press()),
  };
  return h('button', attributes, label);
}

export const heading = (title: string, lead: Child, ...actions: Child[]) =>
  h(
    'header',
    { class: 'heading' },
    h('div', {}, h('h1', {}, title), h('p', { class: 'muted' }, lead)),
    h('div', { class: 'actions' }, actions),
  );

export const empty = (title: string, text: string, action?: Child) =>
  h(
    'div',
    { class: 'card empty', 'data-key': 'empty' },
    h('strong', {}, title),
    h('p', {}, prose(text)),
    action,
  );

export const loading = () => h('p', { class: 'loading muted', 'data-key': 'loading' }, 'Loading…');

export const notice = ({ message, hint }: Pick<Problem, 'message' | 'hint'>, tone: Tone = 'bad') =>
  h(
    'div',
    { class: `notice ${tone}`, role: 'alert', 'data-key': 'notice' },
    h('strong', {}, prose(message)),
    hint && h('span', {}, prose(hint)),
  );

interface Row {
  key: string;
  cells: Child[];
  /** For a click anywhere in the row. A button in it must lead there too, for the keyboard. */
  open?: () => void;
}

/** Each column is a class name and a header. On a phone the class names place the cells. */
export function table(name: string, columns: Record<string, string>, rows: Row[]) {
  const classes = Object.keys(columns);
  const headers = Object.entries(columns).map(([column, header]) =>
    h('th', { class: column, scope: 'col' }, h('span', { class: column === 'do' && 'unseen' }, header)),
  );
  const body = rows.map(({ key, cells, open }) =>
    h(
      'tr',
      { 'data-key': key, onclick: open },
      cells.map((cell, index) => h('td', { class: classes[index] }, cell)),
    ),
  );
  return h(
    'div',
    { class: 'card', 'data-key': name },
    h(
      'table',
      { class: name, 'aria-label': name },
      h('thead', {}, h('tr', {}, headers)),
      h('tbody', {}, body),
    ),
  );
}

export const options = (choices: readonly (readonly [value: string, label: string])[], chosen?: string) =>
  choices.map(([value, label]) =>
    h('option', { value, selected: value === chosen, 'data-key': value }, label),
  );

export const facts = (entries: [name: string, value: Child][]) =>
  h(
    'dl',
    {},
    entries.map(([name, value]) => value && h('div', {}, h('dt', {}, name), h('dd', {}, value))),
  );

/** A modal dialog. The browser keeps the focus in it, closes it on Escape, and then gives the focus back. */
export function openDialog(title: string, size: 'narrow' | 'wide' = 'narrow') {
  const body = h('div', { class: 'body' });
  const close = () => dialog.close();
  const closer = h('button', { type: 'button', class: 'close', 'aria-label': 'Close', onclick: close }, '×');
  const dialog: HTMLDialogElement = h(
    'dialog',
    { class: size, tabindex: -1, 'aria-label': title, onclose: () => dialog.remove() },
    h('header', {}, h('h2', {}, title), closer),
    body,
  );
  document.body.append(dialog);
  dialog.showModal();
  dialog.focus();
  return { dialog, body, close };
}

export function confirm(
  question: string,
  text: string,
  yes: ButtonOptions & { label: string; press(): unknown },
) {
  const { body, close } = openDialog(question);
  const goAhead = () => {
    close();
    yes.press();
  };
  const cancel = button('Cancel', close);
  body.append(h('p', {}, text), h('div', { class: 'actions' }, cancel, button(yes.label, goAhead, yes)));
  cancel.focus();
}

export const toasts = h('div', { class: 'toasts', role: 'status' });

export function toast(text: string, tone: Tone = 'good'): void {
  const element = h('div', { class: `toast ${tone}` }, prose(text));
  toasts.append(element);
  setTimeout(() => element.remove(), tone === 'good' ? 4000 : 12_000);
}

export const toastProblem = ({ message, hint }: Problem) => toast(`${message} ${hint}`, 'bad');

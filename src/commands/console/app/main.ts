import { h, show } from './dom.ts';
import { healthPage } from './health.ts';
import { instancesPage } from './instances.ts';
import { toasts } from './parts.ts';
import { triggersPage } from './triggers.ts';

/** A page fills its root, and stops any work once the root has left the document. */
const pages = [
  { hash: '#instances', title: 'Instances', open: instancesPage },
  { hash: '#triggers', title: 'Triggers', open: triggersPage },
  { hash: '#health', title: 'Health', open: healthPage },
] as const;

const nav = h('nav', { 'aria-label': 'Pages' });
const main = h('main', {});

function navigate(): void {
  const page = pages.find(({ hash }) => hash === location.hash) ?? pages[0];
  const links = pages.map(({ hash, title }) =>
    h('a', { href: hash, 'aria-current': hash === page.hash && 'page' }, title),
  );
  show(nav, links);
  document.title = `${page.title} · n8nctl`;
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
  const root = h('div', { class: 'page' });
  main.replaceChildren(root);
  page.open(root);
}

document.body.append(
  h('header', { class: 'top' }, h('div', {}, h('span', { class: 'brand' }, 'n8nctl'), nav)),
  main,
  toasts,
);
addEventListener('hashchange', navigate);
navigate();

import { groupBy } from '../groups.ts';
import { contentHash } from '../workflows/content.ts';
import type { Workflow, WorkflowDocument } from '../workflows/types.ts';
import { isUniqueId } from './identity.ts';
import type { Pair, Wanted, Wish } from './types.ts';

type KeyOf<T> = (item: T) => string | undefined;

const nameKey = (name: string, isArchived = false) => `${isArchived}:${name.normalize()}`;
const wantedName = ({ document, archived }: Wanted) => nameKey(document.name, archived);
const storedName = ({ name, isArchived }: Workflow) => nameKey(name, isArchived);
const outline = ({ nodes }: WorkflowDocument) => JSON.stringify(nodes.map(({ id, name }) => [id, name]));

/** Only nodes with ids drawn at random show that two workflows of different names are one. */
const unnamedContent = (document: WorkflowDocument) =>
  document.nodes.some(({ id }) => isUniqueId(id ?? ''))
    ? contentHash({ nodes: document.nodes, connections: document.connections })
    : undefined;

export const answersTo = ({ key, file, ids, document }: Wanted, word: string): boolean =>
  [key, file, document.name, ...ids].includes(word);

export const choiceIn = (asked: Wish['asked'], wanted: Wanted): string | undefined =>
  asked?.find(([from]) => answersTo(wanted, from))?.[1];

/** Finds the stored workflow that stands for each wanted one, by the surest sign first. None is used twice. */
export function matchWorkflows(
  wish: Pick<Wish, 'workflows' | 'ledger' | 'asked'>,
  stored: readonly Workflow[],
): Pair[] {
  const { workflows, ledger, asked } = wish;
  const open = new Set(workflows);
  const free = new Set(stored);
  const matches = new Map<Wanted, Workflow>();

  /** Pairs those that share a key with nothing else; with `anyOrder`, those that share it in turn. */
  function pairBy(ofWanted: KeyOf<Wanted>, ofStored: KeyOf<Workflow>, anyOrder = false): void {
    const groups = groupBy(open, ofWanted);
    const candidates = groupBy(groups.size > 0 ? free : [], ofStored);
    for (const [key, group] of groups) {
      const others = candidates.get(key) ?? [];
      if (!anyOrder && (group.length > 1 || others.length > 1)) continue;
      for (const [index, current] of others.slice(0, group.length).entries()) {
        const wanted = group[index] as Wanted;
        matches.set(wanted, current);
        open.delete(wanted);
        free.delete(current);
      }
    }
  }

  const choiceFor = (wanted: Wanted) => choiceIn(asked, wanted);
  const byId = ({ id }: Workflow) => id;
  for (const wanted of workflows) if (choiceFor(wanted) === 'new') open.delete(wanted);
  pairBy(choiceFor, byId);
  pairBy(choiceFor, ({ name, isArchived }) => (isArchived ? undefined : name));
  pairBy(({ key }) => ledger.workflows.get(key)?.id, byId, true);

  // A link whose file is gone may belong to a file that has been renamed.
  const keys = new Set(workflows.map(({ key }) => key));
  const orphans = new Map(
    [...ledger.workflows].filter(([key]) => !keys.has(key)).map(([, link]) => [link.id, link]),
  );
  const ownId = ({ document }: Wanted) => (document.id === undefined ? undefined : String(document.id));
  pairBy(
    (wanted) => `${ownId(wanted)}:${wanted.document.name}`,
    ({ id, name }) => `${id}:${name}`,
  );
  pairBy(wantedName, storedName);
  pairBy((wanted) => [ownId(wanted) ?? ''].find(isUniqueId), byId);

  const openNames = new Set([...open].map(wantedName));
  const freeNames = new Set([...free].map(storedName));
  const amongNamesakes = (detail: (document: WorkflowDocument) => string, anyOrder?: boolean) =>
    pairBy(
      (wanted) =>
        freeNames.has(wantedName(wanted)) ? wantedName(wanted) + detail(wanted.document) : undefined,
      (workflow) =>
        openNames.has(storedName(workflow)) ? storedName(workflow) + detail(workflow) : undefined,
      anyOrder,
    );
  amongNamesakes(contentHash, true);
  amongNamesakes(outline);
  pairBy(wantedName, storedName);

  if (orphans.size > 0) {
    pairBy(
      ({ document }) => document.name,
      ({ id }) => orphans.get(id)?.name,
    );
    pairBy(
      ({ file, document }) => file && unnamedContent(document),
      (workflow) => (orphans.has(workflow.id) ? unnamedContent(workflow) : undefined),
    );
  }
  const namesakes = groupBy(free, storedName);
  pairBy(
    ({ formerNames = [] }) => formerNames.map((name) => nameKey(name)).find((name) => namesakes.has(name)),
    storedName,
  );

  return workflows.map((wanted) => {
    const current = matches.get(wanted);
    const own = ledger.workflows.get(wanted.key);
    if (current) return { wanted, current, link: own?.id === current.id ? own : orphans.get(current.id) };
    const rivals = namesakes.get(wantedName(wanted))?.filter((workflow) => free.has(workflow));
    return { wanted, rivals: open.has(wanted) && rivals?.length ? rivals : undefined };
  });
}

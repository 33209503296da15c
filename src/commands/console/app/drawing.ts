import type { Picture } from '../../../core/graph/picture.ts';
import { causeAt, outcomeOf, titleOf } from '../../../core/graph/words.ts';
import { count } from '../../../core/text.ts';
import type { Drawing } from '../protocol.ts';
import { get, Problem } from './api.ts';
import { h, show } from './dom.ts';
import { loading, notice, table } from './parts.ts';

type Subject = Partial<
  Record<'instance' | 'execution' | 'workflow' | 'live' | 'node', string | null | undefined>
>;

/** Smaller than this, names cannot be read, so the picture scrolls. */
const smallestScale = 0.75;

function nodeList(picture: Picture) {
  const rows = picture.nodes.map((node) => ({
    key: node.name,
    cells: [node.name, node.type, [outcomeOf(node), h('small', {}, causeAt(picture, node))]],
  }));
  const summary = h('summary', {}, `${count(rows.length, 'node')} as a list`);
  return h('details', {}, summary, table('nodes', { name: 'Node', type: 'Type', result: 'Result' }, rows));
}

/** Fills `place` with a workflow's picture, scrolled to the node that matters. */
export async function draw(place: HTMLElement, subject: Subject): Promise<void> {
  show(place, loading());
  const drawing = await get<Drawing>('/drawing', subject);
  if (drawing instanceof Problem) return show(place, notice(drawing));

  const { picture, svg, focus } = drawing;
  // As an image, an SVG can neither run nor load anything.
  const image = h('img', { src: `data:image/svg+xml,${encodeURIComponent(svg)}`, alt: titleOf(picture) });
  const canvas = h(
    'div',
    { class: 'canvas', tabindex: 0, role: 'group', 'aria-label': 'Workflow graph' },
    image,
  );
  await image.decode();
  image.style.minWidth = `${image.naturalWidth * smallestScale}px`;
  place.replaceChildren(canvas, nodeList(picture));
  if (focus) {
    const scale = image.width / image.naturalWidth;
    canvas.scrollTo(focus.x * scale - canvas.clientWidth / 2, focus.y * scale - canvas.clientHeight / 2);
  }
}

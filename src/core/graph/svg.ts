import { oneLine, shorten } from '../text.ts';
import { fit, wrap } from './fit.ts';
import { type Course, card, type Point } from './geometry.ts';
import { layOut, type Wire } from './layout.ts';
import type { Picture, PictureNode } from './picture.ts';
import { captionOf, causeAt, outcomeOf, stateColours, titleOf } from './words.ts';

const lightStates = Object.entries(stateColours)
  .map(
    ([state, [fill, stroke]]) =>
      `.${state} rect{fill:${fill};stroke:${stroke}}.${state} circle{fill:${stroke}}`,
  )
  .join('\n');

const style = `
text{font:11px Helvetica,Arial,"Liberation Sans",sans-serif;fill:#59616e}
.page{fill:#fbfbfc}
.name{font-size:13px;font-weight:600;fill:#1b1f27}
.node rect{fill:#fff;stroke:#b4bac5;stroke-width:1.25}
.node path{fill:none;stroke:#fff;stroke-width:1.75;stroke-linecap:round;stroke-linejoin:round}
${lightStates}
.error rect,.marked rect{stroke-width:2.5}
.marked rect{stroke:#bf8700}
.skipped .name,.disabled .name{fill:#59616e;font-weight:400}
.disabled rect,.missing rect,.sub{stroke-dasharray:5 4}
.wire{fill:none;stroke:#8a92a0;stroke-width:1.5;marker-end:url(#arrow)}
.wire.taken{stroke:#1a7f43;marker-end:url(#arrow-taken)}
#arrow{fill:#8a92a0}#arrow-taken{fill:#1a7f43}
.halo{stroke:#fbfbfc;stroke-width:4}
@media (prefers-color-scheme:dark){
text,.skipped .name,.disabled .name{fill:#a0a8b5}
.page{fill:#12151b}.halo{stroke:#12151b}.name{fill:#e8ebf0}
.node rect{fill:#1d222b;stroke:#4a5361}
.success rect{fill:#13271c;stroke:#3fb26b}
.error rect,.missing rect{fill:#341a1d;stroke:#f4757b}
.unfinished rect{fill:#2e2510;stroke:#dcaa3c}.marked rect{stroke:#dcaa3c}
.skipped rect,.disabled rect{fill:#161a21;stroke:#363d49}
.wire{stroke:#697282}#arrow{fill:#697282}.wire.taken{stroke:#3fb26b}#arrow-taken{fill:#3fb26b}
}`;

/** XML also forbids two noncharacters and halves of a surrogate pair. */
const xml = (text: string) =>
  oneLine(text)
    .replace(/[\ufffe\uffff]|\p{Surrogate}/gu, '\ufffd')
    .replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

const at = ({ x, y }: Point) => `${Math.round(x)} ${Math.round(y)}`;

const cornerRadius = 7;

function pathOf({ shape, points }: Course): string {
  const [start, ...rest] = points as [Point, ...Point[]];
  if (shape === 'curve') return `M${at(start)}C${rest.map(at).join(' ')}`;
  const towards = (corner: Point, other: Point) => {
    const step = (length: number) => Math.sign(length) * Math.min(Math.abs(length) / 2, cornerRadius);
    return at({ x: corner.x + step(other.x - corner.x), y: corner.y + step(other.y - corner.y) });
  };
  const parts = rest.map((corner, index) => {
    const next = rest[index + 1];
    if (!next) return `L${at(corner)}`;
    return `L${towards(corner, points[index] as Point)}Q${at(corner)} ${towards(corner, next)}`;
  });
  return `M${at(start)}${parts.join('')}`;
}

function drawWire(wire: Wire) {
  const { edges, label } = wire;
  const classes = ['wire', wire.isAttachment && 'sub', edges.some(({ items }) => items) && 'taken'];
  const words = xml(fit([...new Set(edges.flatMap((edge) => edge.label || []))].join(', '), 11));
  const text = (name: string) =>
    `<text class="${name}" transform="translate(${at(label)})" text-anchor="middle">${words}</text>`;
  return {
    line: `<path class="${classes.filter(Boolean).join(' ')}" d="${pathOf(wire)}"/>`,
    label: words && text('halo') + text('label'),
  };
}

const badges: Partial<Record<PictureNode['state'], string>> = {
  success: 'M-4 0l3 3 5-6',
  error: 'M-3-3l6 6m0-6l-6 6',
  unfinished: 'M0-4v4l3 2',
};

function drawNode(picture: Picture, node: PictureNode, centre: Point, isMarked: boolean): string {
  const corner = { x: centre.x - card.width / 2, y: centre.y - card.height / 2 };
  const badge = badges[node.state];
  const lines = wrap(node.name, 19);
  const top = lines.length > 1 ? 21 : 29;
  // Where both do not fit, the result matters more than the type.
  const whole = captionOf(node);
  const caption = fit(fit(whole, 24) === whole ? whole : outcomeOf(node) || whole, 24);
  const tip = [node.name, whole, causeAt(picture, node)].filter(Boolean).join(' — ');
  return [
    `<g class="node ${node.state}${isMarked ? ' marked' : ''}" transform="translate(${at(corner)})">`,
    `<title>${xml(shorten(tip, 500))}</title>`,
    `<rect width="${card.width}" height="${card.height}" rx="10"/>`,
    ...lines.map((line, index) => `<text class="name" x="12" y="${top + index * 16}">${xml(line)}</text>`),
    `<text x="12" y="${top + lines.length * 16 + 1}">${xml(caption)}</text>`,
    badge ? `<g transform="translate(${card.width - 4} 4)"><circle r="9"/><path d="${badge}"/></g>` : '',
    '</g>',
  ].join('');
}

const arrow = (id: string) =>
  `<marker id="${id}" markerWidth="6" markerHeight="6" refX="6" refY="3" orient="auto"><path d="M0 0L6 3L0 6z"/></marker>`;

/** A picture that follows the reader's light or dark setting. `marked` names a node to point out. */
export function toSvg(picture: Picture, layout = layOut(picture), marked?: string): string {
  const [width, height] = [layout.width, layout.height].map((length) => Math.max(Math.ceil(length), 1));
  const wires = layout.wires.map(drawWire);
  const nodes = picture.nodes.map((node) =>
    drawNode(
      picture,
      node,
      layout.centres.get(node.name) as Point,
      node.name === marked && node.state !== 'error',
    ),
  );
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">`,
    `<title>${xml(titleOf(picture))}</title>`,
    `<style>${style}</style>`,
    `<defs>${arrow('arrow')}${arrow('arrow-taken')}</defs>`,
    '<rect class="page" width="100%" height="100%"/>',
    ...wires.map(({ line }) => line),
    ...wires.flatMap(({ label }) => label || []),
    ...nodes,
    '</svg>',
  ].join('\n');
}

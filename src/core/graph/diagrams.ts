import { oneLine } from '../text.ts';
import type { Picture } from './picture.ts';
import { captionOf, isSubNodeEdge, stateColours, titleOf } from './words.ts';

/** Names appear only inside labels, so that none can be read as a keyword. */
function idsOf({ nodes }: Picture): (name: string) => string {
  const indexes = new Map(nodes.map(({ name }, index) => [name, index]));
  return (name) => `n${indexes.get(name)}`;
}

/** Mermaid reads HTML, Markdown, icons, maths and directives inside labels, so most ASCII marks become entities. */
const mermaidText = (text: string) =>
  oneLine(text).replace(/[^A-Za-z0-9 .,?'/\-\u00a0-\uffff]/g, (mark) => `#${mark.charCodeAt(0)};`) || ' ';

export function toMermaid(picture: Picture): string {
  const id = idsOf(picture);
  const nodes = picture.nodes.map((node) => {
    const style = node.state === 'plain' ? '' : `:::${node.state}`;
    return `${id(node.name)}["${mermaidText(node.name)}<br>${mermaidText(captionOf(node))}"]${style}`;
  });
  const edges = picture.edges.map((edge) => {
    const label = edge.label && `|"${mermaidText(edge.label)}"|`;
    return `${id(edge.from)} ${isSubNodeEdge(edge) ? '-.->' : '-->'}${label} ${id(edge.to)}`;
  });
  const styles = Object.entries(stateColours)
    .filter(([state]) => picture.nodes.some((node) => node.state === state))
    .map(([state, [fill, stroke]]) => `classDef ${state} fill:${fill},stroke:${stroke},color:#1b1f27`);
  return ['flowchart LR', ...nodes, ...edges, ...styles].join('\n  ');
}

/** Graphviz reads backslash escapes and HTML entities inside quotes. */
const dotText = (text: string) => oneLine(text).replace(/["\\]/g, '\\$&').replaceAll('&', '&amp;');

export function toDot(picture: Picture): string {
  const id = idsOf(picture);
  const nodes = picture.nodes.map((node) => {
    const colours = node.state === 'plain' ? undefined : stateColours[node.state];
    const style = colours ? `, fillcolor="${colours[0]}", color="${colours[1]}"` : '';
    return `${id(node.name)} [label="${dotText(node.name)}\\n${dotText(captionOf(node))}"${style}];`;
  });
  const edges = picture.edges.map((edge) => {
    const attributes = [
      edge.label && `label="${dotText(edge.label)}"`,
      isSubNodeEdge(edge) && 'style=dashed',
    ];
    const list = attributes.filter(Boolean).join(', ');
    return `${id(edge.from)} -> ${id(edge.to)}${list && ` [${list}]`};`;
  });
  const lines = [
    `graph [label="${dotText(titleOf(picture))}", labelloc=t, rankdir=LR, fontname=Helvetica];`,
    'node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica];',
    'edge [fontname=Helvetica, fontsize=10];',
    ...nodes,
    ...edges,
  ];
  return `digraph workflow {\n  ${lines.join('\n  ')}\n}`;
}

export type Child = Node | string | number | false | null | undefined | Child[];

type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>;

const handlerNames = ['onclick', 'oninput', 'onchange', 'onsubmit'] as const;

function nodesOf(child: Child): Node[] {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (child instanceof Node) return [child];
  return child || child === 0 ? [new Text(String(child))] : [];
}

/** The only way that the app makes markup. A string always becomes text. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes,
  ...children: Child[]
) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') Object.assign(element, { [name]: value });
    else if (value !== undefined && value !== false)
      element.setAttribute(name, value === true ? '' : String(value));
  }
  element.append(...nodesOf(children));
  return element;
}

const identityOf = (node: Node) => `${node.nodeName} ${node instanceof HTMLElement ? node.dataset.key : ''}`;

function patch(shown: Node, wanted: Node): void {
  if (!(shown instanceof HTMLElement && wanted instanceof HTMLElement)) {
    if (shown.nodeValue !== wanted.nodeValue) shown.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of shown.getAttributeNames()) if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of wanted.attributes)
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  for (const name of handlerNames) Object.assign(shown, { [name]: wanted[name] });
  show(shown, [...wanted.childNodes]);
}

/**
 * Makes these the children of `parent`, reusing the elements that are there, matched by tag and `data-key`.
 * So a live update leaves focus, selection, scrolling and typed text alone.
 */
export function show(parent: Node, ...children: Child[]): void {
  const spare = new Map<string, ChildNode[]>();
  for (const node of parent.childNodes)
    spare.get(identityOf(node))?.push(node) ?? spare.set(identityOf(node), [node]);

  const nodes = nodesOf(children).map((wanted) => {
    const shown = spare.get(identityOf(wanted))?.shift();
    if (shown) patch(shown, wanted);
    return shown ?? wanted;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** Elements are built, never parsed from text, so a name or a label cannot become markup. */
export type Child = Node | string | false | undefined;

/** What the page shows of a model, and what it does with a file that is dropped on it. */
export interface View {
  element: HTMLElement;
  open(file: File): void;
}

export function setChildren(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  setChildren(made, ...children);
  return made;
}

export const group = (className: string, ...children: Child[]) => element('div', { className }, ...children);

export const hint = (...children: Child[]) => element('p', { className: 'hint' }, ...children);

export const button = (label: string, onclick: (event: MouseEvent) => void, className = '') =>
  element('button', { type: 'button', className, onclick }, label);

export const card = (title: string, ...children: Child[]) =>
  element('section', { className: 'card', ariaLabel: title }, element('h2', {}, title), ...children);

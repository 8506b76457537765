import type { DisplayToken } from '../protocol.ts'

type Child = Node | string | false | undefined
type Attributes = Record<string, string | number | boolean | undefined>

/** Makes an element, as in `h('span.name', ...)`. Strings become text nodes: nothing in the viewer is ever parsed as HTML. */
export function h(selector: string, attributes: Attributes = {}, ...children: Child[]): HTMLElement {
  const [tag, ...classes] = selector.split('.')
  const element = document.createElement(tag)
  if (classes.length > 0) element.className = classes.join(' ')
  setAttributes(element, attributes)
  element.append(...children.filter(child => child !== false && child !== undefined))
  return element
}

export function setAttributes(element: Element, attributes: Attributes): void {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) element.removeAttribute(name)
    else element.setAttribute(name, String(value))
  }
}

/** Sets styles through the CSSOM, since the content security policy forbids style attributes. */
export function styled(element: HTMLElement, style: Partial<CSSStyleDeclaration>): HTMLElement {
  Object.assign(element.style, style)
  return element
}

/** Leaves the parent untouched if it has these children already. */
export function setChildren(parent: Element, elements: readonly Element[]): void {
  const { children } = parent
  if (elements.length !== children.length || elements.some((element, i) => element !== children[i])) {
    parent.replaceChildren(...elements)
  }
}

export function byId<Found extends HTMLElement = HTMLElement>(id: string): Found {
  return document.getElementById(id) as Found
}

export function spansOf(tokens: readonly DisplayToken[]): HTMLElement[] {
  return tokens.map(([kind, text]) => h(`span.t-${kind}`, {}, text))
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value))
}

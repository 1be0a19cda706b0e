/** Messages, each with the controls that answer it. */
import { type Child, element } from './dom.js';

export const notice = (text: string, ...controls: Child[]) =>
  element('div', { className: 'notice' }, element('span', {}, text), ...controls);

export function errorNotice(error: unknown, ...controls: Child[]): HTMLElement {
  const text = error instanceof Error ? error.message : `${error}`;
  return Object.assign(notice(text, ...controls), { className: 'notice error', role: 'alert' });
}

export const noticeList = () => element('div', { className: 'notices result', ariaLive: 'polite' });

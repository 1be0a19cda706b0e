import { element, setChildren } from './dom.js';
import type { Warning } from './model.js';

export class Notices {
  readonly element = element('div', { className: 'notices', ariaLive: 'polite' });

  warn(warnings: readonly Warning[]): void {
    const messages = [...new Set(warnings.map(({ message }) => message))];
    setChildren(this.element, ...messages.map((text) => element('p', { className: 'notice' }, text)));
  }

  readonly fail = (error: unknown): void => {
    const text = error instanceof Error ? error.message : `${error}`;
    setChildren(this.element, element('p', { className: 'notice error', role: 'alert' }, text));
  };
}

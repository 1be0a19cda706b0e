/** What outlasts a reload. The browser forgets it when the tab is closed. */
import type { Model } from './model.js';

export class TabStore<Value> {
  readonly #key: string;

  /** The path tells apart servers that lie below one proxy. */
  constructor({ name }: Model, what: string) {
    this.#key = JSON.stringify([location.pathname, name, what]);
  }

  read(): Value | undefined {
    try {
      return JSON.parse(sessionStorage.getItem(this.#key) ?? '');
    } catch {
      return undefined;
    }
  }

  /** False where storage is full or forbidden. Even so, no older value comes back. */
  write(value: Value | undefined): boolean {
    try {
      sessionStorage.removeItem(this.#key);
      if (value !== undefined) sessionStorage.setItem(this.#key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }
}

/** Standard error, which carries all that is not a result: progress, warnings and notes. */
import { counted, grouped } from '../wording.js';

const REDRAW_MS = 100;
const CLEAR_LINE = '\r\x1b[K';

/** Control characters in users' names and values must not act on the terminal. */
export const printable = (text: string): string =>
  text.replace(/[^\P{Cc}\n]/gu, (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`);

export function say(text: string): void {
  process.stderr.write(`${process.stderr.isTTY ? CLEAR_LINE : ''}${printable(text)}\n`);
}

export function print(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  process.stdout.write(`${printable(text)}\n`);
}

export const printJson = (value: unknown): void => {
  process.stdout.write(`${JSON.stringify(value)}\n`);
};

/** Rows of cells as aligned columns. */
export function tabulate(rows: readonly (readonly string[])[]): string {
  const widths: number[] = [];
  for (const row of rows)
    for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, cell.length);
  return rows
    .map((row) =>
      row
        .map((cell, i) => cell.padEnd(widths[i]!))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

export function duration(seconds: number): string {
  if (seconds < 100) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** One line of progress, drawn only on a terminal. */
export class Meter {
  readonly #unit: string;
  readonly #start = performance.now();
  #drawn = 0;

  constructor(unit: string) {
    this.#unit = unit;
  }

  get seconds(): number {
    return (performance.now() - this.#start) / 1000;
  }

  /** `share` is how much of the whole is done, where that is known. */
  show(done: number, share?: number): void {
    if (!process.stderr.isTTY || performance.now() - this.#drawn < REDRAW_MS) return;
    this.#drawn = performance.now();
    const rest = share
      ? `${Math.floor(100 * share)}%, ${duration((this.seconds * (1 - share)) / share)} left`
      : `${grouped(Math.round(done / this.seconds))} a second`;
    process.stderr.write(`${CLEAR_LINE}${counted(done, this.#unit)}, ${rest}`);
  }
}

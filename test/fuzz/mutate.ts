/** Seeded changes to bytes, to text, to numbers and to JSON. */
import { seededRandom } from '#src/data/rows/drawings.js';

const WHOLES = [0, 1, 2, 3, 31, 32, 127, 128, 254, 255, 256, 65_534, 65_535, 65_536, 262_144, 262_145];
const HUGE = [
  2 ** 24,
  2 ** 30 - 1,
  2 ** 30,
  2 ** 31 - 1,
  2 ** 31,
  2 ** 32 - 2,
  2 ** 32 - 1,
  2 ** 32,
  2 ** 53,
];
const FLOATS = [-0, -1, -2, 0.5, 1.5, 1e-45, 5e-324, 1e-300, 1e18, 3.4e38, 1e300, Number.MAX_VALUE];
const NUMBERS = [
  ...WHOLES,
  ...HUGE,
  ...FLOATS,
  -(2 ** 31),
  -3.4e38,
  -Number.MAX_VALUE,
  NaN,
  Infinity,
  -Infinity,
];
const JUNK = [null, true, '', 'x', '__proto__', 'constructor', [], {}, [[]], [null], { toString: 0 }];

export class Mutator {
  constructor(seed) {
    this.random = seededRandom(seed);
  }

  below = (bound) => Math.floor(this.random() * bound);
  pick = (items) => items[this.below(items.length)];
  oneOf = (...changes) => this.pick(changes)();

  /** Mostly once, since one change gets furthest past the checks. */
  repeat(value, change) {
    let changed = change(value);
    while (this.random() < 0.3) changed = change(changed);
    return changed;
  }

  number = (old) =>
    this.pick([this.pick(NUMBERS), this.pick(NUMBERS), old + 1, old - 1, old + 0.5, old * 2, old / 2, -old]);

  /** In place. Checks often look only at the ends of an array, or only between them. */
  element(array) {
    const at = this.pick([0, array.length - 1, this.below(array.length), this.below(array.length)]);
    this.oneOf(
      () => array.fill(this.number(array[at]), at, at + 1),
      () => array.fill(this.number(array[at]), at, at + 1),
      () => array.fill(this.pick(array), at, at + 1),
      () => array.fill(this.number(array[at])),
    );
  }

  bytes(old, reach = old.length) {
    const at = this.below(reach);
    const splice = (removed, added) =>
      Buffer.concat([old.subarray(0, at), added, old.subarray(at + removed)]);
    const length = 1 << this.below(4);
    return this.oneOf(
      () => splice(1, Buffer.of(old[at] ^ (1 << this.below(8)))),
      () => splice(1, Buffer.of(this.below(256))),
      () => splice(length, Buffer.alloc(length, this.pick([0, 0x7f, 0x80, 0xff]))),
      () => splice(length, Buffer.of()),
      () => splice(0, old.subarray(at, at + length)),
      () => old.subarray(0, at),
    );
  }

  /** Replaces a number, a word, a list or a line. */
  text(old) {
    const text = old.toString('latin1');
    const pattern = this.pick([
      /-?\d[\d.]*/g,
      /-?\d[\d.]*/g,
      /[A-Za-z_]+/g,
      /"\w*"|\[[^[\]]*\]|\{[^{}]*\}/g,
      /.+/g,
    ]);
    const tokens = [...text.matchAll(pattern)];
    if (tokens.length === 0) return this.bytes(old);
    const { index, 0: token } = this.pick(tokens);
    const word = this.pick([
      this.number(Number(token)),
      this.pick(tokens)[0],
      JSON.stringify(this.pick(JUNK)),
      '',
    ]);
    return Buffer.from(text.slice(0, index) + word + text.slice(index + token.length), 'latin1');
  }

  /** Changes one value somewhere inside a copy. `words` are texts that mean something to the reader. */
  value(old, words) {
    const root = { value: structuredClone(old) };
    const places = [[root, 'value']];
    for (const [parent, key] of places) {
      const inner = parent[key];
      if (typeof inner !== 'object' || inner === null) continue;
      for (const name of Object.keys(inner).slice(0, 12)) places.push([inner, name]);
    }
    const [parent, key] = this.pick(places);
    const own = parent[key];
    if (ArrayBuffer.isView(parent)) this.element(parent);
    else if (this.random() < 0.1 && parent !== root) delete parent[key];
    else if (this.random() < 0.3) parent[key] = structuredClone(this.pick([...JUNK, this.pick(NUMBERS)]));
    else if (Array.isArray(own)) parent[key] = this.pick([own.slice(1), [...own, own[0]], own.toReversed()]);
    else parent[key] = typeof own === 'number' ? this.number(own) : this.pick(words);
    return root.value;
  }
}

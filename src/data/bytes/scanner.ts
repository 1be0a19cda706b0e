/** Reads numbers straight from the bytes of CSV and JSON, with the value that `Number` would give. */

export const [MINUS, POINT, ZERO] = [0x2d, 0x2e, 0x30];
const [PLUS, LOWER_E] = [0x2b, 0x65];

/** A float64 holds any number of this many digits, and gives the same digits back. */
const EXACT_DIGITS = 15;
/** All that a float64 holds exactly. */
export const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

/** A smaller number with so many digits starts with a zero, which JSON's grammar forbids. */
const LEAST_OF_LENGTH = Int32Array.from({ length: 10 }, (_, length) => (length > 1 ? 10 ** (length - 1) : 0));

export const isDigit = (byte: number): boolean => byte >= ZERO && byte <= ZERO + 9;

/** What rounding took from `a * b` (Dekker, 1971). */
function productError(a: number, b: number): number {
  const splitA = a * 134_217_729;
  const splitB = b * 134_217_729;
  const highA = splitA - (splitA - a);
  const highB = splitB - (splitB - b);
  return highA * highB - a * b + highA * (b - highB) + (a - highA) * highB + (a - highA) * (b - highB);
}

/** Up to 22 digits over a power of ten, in twice the precision. NaN where even that leaves the rounding in doubt. */
function longDecimal(bytes: Uint8Array, begin: number, end: number, power: number): number {
  let head = 0;
  let tail = 0;
  let scale = 1;
  for (let at = begin; at < end; at++) {
    const digit = bytes[at]! - ZERO;
    if (digit < 0) continue;
    if (head < 1e14) {
      head = head * 10 + digit;
    } else {
      tail = tail * 10 + digit;
      scale *= 10;
    }
  }
  const quotient = (head * scale) / power;
  const remainder = head * scale - quotient * power - productError(quotient, power);
  const correction = (remainder + (productError(head, scale) + tail)) / power;
  const value = quotient + correction * (1 + 1e-9);
  return value === quotient + correction * (1 - 1e-9) ? value : Number.NaN;
}

export class NumberScanner {
  /** Where the last number ended. */
  end = 0;
  /** How many digits followed its mark, or -1 where its value and that count would not give its text back. */
  decimals = 0;

  constructor(
    readonly bytes: Buffer,
    readonly mark = POINT,
  ) {}

  /** The number that starts at `begin`, in JSON's grammar, or else NaN. So 007, +1 and .5 are none. */
  scan(begin: number): number {
    const { bytes } = this;
    // Literals, since V8 looks up an exported constant each time.
    const first = bytes[begin] === 0x2d ? begin + 1 : begin;
    let at = first;
    let digits = 0;
    let byte = bytes[at]!;
    for (; byte >= 0x30 && byte <= 0x39; byte = bytes[++at]!) digits = digits * 10 + (byte - 0x30);
    const whole = at - first;
    if (whole === 0 || (whole > 1 && bytes[first] === 0x30)) return Number.NaN;
    let decimals = 0;
    if (byte === this.mark && bytes[at + 1]! >= 0x30 && bytes[at + 1]! <= 0x39) {
      for (byte = bytes[++at]!; byte >= 0x30 && byte <= 0x39; byte = bytes[++at]!)
        digits = digits * 10 + (byte - 0x30);
      decimals = at - first - whole - 1;
    }
    this.end = at;
    this.decimals = decimals;
    // The digits and the power of ten are both exact, so their quotient is rounded only once.
    const size =
      whole + decimals > EXACT_DIGITS || (byte | 0x20) === LOWER_E
        ? this.#scanLong(first)
        : decimals === 0
          ? digits
          : digits / POWERS_OF_TEN[decimals]!;
    return first > begin ? -size : size;
  }

  /**
   * Reads whole numbers from `begin` into `cells` from `count` on, for as long as `separator` follows each, and
   * gives the new count. `end` is then past the last separator. Most cells of images and codes are such.
   */
  scanWholes(begin: number, separator: number, cells: Float64Array, count: number): number {
    const { bytes } = this;
    let start = begin;
    let next = count;
    for (let at = begin; at < bytes.length; start = at) {
      let value = 0;
      let digit = bytes[at]! - 0x30;
      for (; digit >>> 0 <= 9 && at + 1 < bytes.length; digit = bytes[++at]! - 0x30)
        value = (value * 10 + digit) | 0;
      const length = at - start;
      if (digit !== separator - 0x30 || length === 0 || length > 9) break;
      if (value < LEAST_OF_LENGTH[length]!) break;
      cells[next++] = value;
      at += bytes[at + 1] === 0x20 ? 2 : 1;
    }
    this.end = start;
    return next;
  }

  /** Whether the last number, which began at `begin`, is an integer that may lie past ±2⁵³. */
  mayBeHuge(begin: number, value: number): boolean {
    return Math.abs(value) >= 2 ** 53 && /^-?\d+$/.test(this.bytes.toString('latin1', begin, this.end));
  }

  #scanLong(first: number): number {
    const { bytes, decimals } = this;
    this.decimals = -1;
    let at = this.end + (bytes[this.end + 1] === MINUS || bytes[this.end + 1] === PLUS ? 2 : 1);
    if ((bytes[this.end]! | 0x20) === LOWER_E && isDigit(bytes[at]!)) {
      while (isDigit(bytes[at]!)) at++;
      this.end = at;
    } else if (this.end - first < POWERS_OF_TEN.length) {
      const value = longDecimal(bytes, first, this.end, POWERS_OF_TEN[decimals]!);
      if (!Number.isNaN(value)) return value;
    }
    return Number(bytes.toString('latin1', first, this.end).replace(',', '.'));
  }
}

/** Shares a code's bits out among components, and the components among trees. */

/** Bits are counted in whole 256ths, so that no result hangs on the last digit of a logarithm. */
const BIT = 256;
const BYTE = 8 * BIT;
/** Beside the greatest variance, a smaller one is rounding noise. */
const LEAST_VARIANCE = 1e-12;
/** A tree would hardly ever cut a component with fewer bits. */
const LEAST_BITS = BIT / 2;
/** A component's step is so much finer than the cells that its bits could make, but no finer than a byte's. */
const SPARE_BITS = 2 * BIT;

export interface Component {
  slot: number;
  bits: number;
  step: number;
}

/**
 * Reverse water-filling: a component gets a bit for each doubling of its deviation above a common level, and at most a
 * byte. Gives those that get enough, the most bits first.
 */
export function allocateBits(variances: Float64Array, bytes: number): Component[] {
  const greatest = variances.reduce((most, variance) => Math.max(most, variance));
  if (!(greatest > 0)) return [{ slot: 0, bits: 0, step: 1 }];
  const heights = [...variances.entries()]
    .filter(([, variance]) => variance > LEAST_VARIANCE * greatest)
    .map(([slot, variance]) => ({ slot, height: Math.round((BIT * Math.log2(variance)) / 2) }))
    .sort((a, b) => b.height - a.height);
  const bitsAt = (height: number, level: number): number => Math.min(Math.max(height - level, 0), BYTE);
  let [level, tooHigh] = [heights.at(-1)!.height - BYTE, heights[0]!.height];
  while (level + 1 < tooHigh) {
    const middle = Math.floor((level + tooHigh) / 2);
    const spent = heights.reduce((sum, { height }) => sum + bitsAt(height, middle), 0);
    [level, tooHigh] = spent >= bytes * BYTE ? [middle, tooHigh] : [level, middle];
  }
  return heights
    .filter(({ height }, rank) => rank < bytes || height > level + LEAST_BITS)
    .map(({ slot, height }) => {
      const bits = bitsAt(height, level);
      return { slot, bits, step: 2 ** Math.floor((height - Math.min(bits + SPARE_BITS, BYTE)) / BIT) };
    });
}

/** Each component in turn goes to the tree that has the fewest bits so far. */
export function dealOut(components: readonly Component[], trees: number): Component[][] {
  const hands = Array.from({ length: trees }, (): Component[] => []);
  /** For each count of bits, the trees that have so many. The fewest never fall. */
  const holding: number[][] = [[...hands.keys()].reverse()];
  let fewest = 0;
  for (const component of components) {
    while (!holding[fewest]?.length) fewest++;
    const tree = holding[fewest]!.pop()!;
    hands[tree]!.push(component);
    holding[fewest + component.bits] ??= [];
    holding[fewest + component.bits]!.push(tree);
  }
  return hands;
}

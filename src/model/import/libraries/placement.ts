/** Gives each of some items a place of its own, in their order, at the least total cost. */

/** Infinite where the item cannot take the place. */
export type Cost = (item: number, place: number) => number;

/** A search of more steps is given up. */
const MOST_STEPS = 2 ** 22;

function earliest(items: number, places: number, cost: Cost): number[] | undefined {
  const width = places - items + 1;
  if (width < 1 || items * width > MOST_STEPS) return undefined;
  // The least cost of an item and all after it, once so many places have been passed over.
  const least = new Float64Array((items + 1) * width);
  const taking = (item: number, passed: number): number =>
    cost(item, item + passed) + least[(item + 1) * width + passed]!;
  for (let item = items - 1; item >= 0; item--) {
    for (let passed = width - 1, best = Number.POSITIVE_INFINITY; passed >= 0; passed--) {
      best = Math.min(best, taking(item, passed));
      least[item * width + passed] = best;
    }
  }
  if (least[0] === Number.POSITIVE_INFINITY) return undefined;
  let passed = 0;
  return Array.from({ length: items }, (_, item) => {
    while (taking(item, passed) > least[item * width + passed]!) passed++;
    return item + passed;
  });
}

/** The first and the last of the cheapest placements, between which all others lie. None if nothing fits. */
export function cheapestPlacements(items: number, places: number, cost: Cost): number[][] {
  const first = earliest(items, places, cost);
  const mirrored = earliest(items, places, (item, place) => cost(items - 1 - item, places - 1 - place));
  return first && mirrored ? [first, mirrored.map((place) => places - 1 - place).reverse()] : [];
}

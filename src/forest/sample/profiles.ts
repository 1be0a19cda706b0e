/** Learns what scoring and filling know of each column by itself. */
import { type Matrix, rowCount } from '../../data/rows/matrix.js';
import type { Schema } from '../../data/rows/schema.js';
import { type Column, DATE_UNITS } from '../../data/rows/table.js';
import type { Picking } from '../../engine/native.js';
import { COST, planEvenly } from '../../engine/plan.js';
import { profile } from '../../engine/tasks/kept-rows.js';
import type { Binning } from '../../model/parts/binning.js';
import { NUMBERS_IN, type Profiles, Role } from '../../model/parts/sample.js';
import { allocate } from '../../runtime/memory.js';
import { type Context, run } from '../context.js';

const YEAR_MS = 365.25 * DATE_UNITS.day;
const MOST_COLUMNS_WITH_OWN_UNITS = 64;

export const isLabelled = ({ kind }: Column): boolean => kind === 'category' || kind === 'boolean';

/** Pixels and embeddings are many columns of one range. Scaled each by itself, those that hardly vary would dominate. */
function haveOneUnit({ lowest, highest }: Binning, roles: Uint8Array): boolean {
  if (roles.length <= MOST_COLUMNS_WITH_OWN_UNITS || roles.some((role) => role !== Role.number)) return false;
  const ranges = highest.map((high, c) => high - lowest[c]!);
  const widest = ranges.reduce((most, range) => Math.max(most, range));
  return 2 * ranges.filter((range) => range > widest / 2).length > ranges.length;
}

function shareUnit(axes: Float64Array, varying: Uint32Array): void {
  const unit = varying.reduce((sum, c) => sum + axes[NUMBERS_IN.axis * c + 2]! / varying.length, 0);
  for (let at = 0; at < axes.length && unit > 0; at += NUMBERS_IN.axis) axes.fill(unit, at + 1, at + 3);
}

export async function learnProfiles(
  kept: Matrix,
  schema: Schema,
  { picking, varying }: { picking: Picking; varying: Uint32Array },
  context: Context,
): Promise<Profiles> {
  const columns = picking.binning.domain.length;
  const profiles = {
    roles: allocate('uint8', columns),
    axes: allocate('float64', NUMBERS_IN.axis * columns),
    tails: allocate('float64', NUMBERS_IN.tails * columns),
  };
  const years = allocate('float64', columns);
  for (const [c, column] of schema.kind === 'table' ? schema.columns.entries() : []) {
    if (isLabelled(column)) profiles.roles[c] = Role.label;
    if (column.kind === 'date') years[c] = YEAR_MS / DATE_UNITS[column.unit];
  }
  const plan = planEvenly(columns, rowCount(kept) * COST.cell, context.pool);
  await run(profile, { picking, profiles, rows: kept.data, years }, plan, context);
  if (haveOneUnit(picking.binning, profiles.roles)) shareUnit(profiles.axes, varying);
  return profiles;
}

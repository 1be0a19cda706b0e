/** A forest on its way to another thread, which works with it in place and on its own. */
import { callingThread } from '../data/rows/work.js';
import { fromParcel, type Parcel, toParcel } from '../pool/record.js';
import { Forest } from './forest.js';
import { type ForestParts, PreparedModel } from './prepared-model.js';

export type { ForestParts };
export type ForestTransfer = Parcel;

const forests = new WeakMap<ForestParts, Forest>();

/** For a job's input. The forest must stay open while any thread uses them. */
export const partsOf = (forest: Forest): ForestParts => Forest.preparedOf(forest).parts;

export function forestOnThisThread(parts: ForestParts): Forest {
  if (!forests.has(parts))
    forests.set(parts, new Forest(new PreparedModel(parts.model, parts), callingThread));
  return forests.get(parts)!;
}

export const toTransfer = (forest: Forest): ForestTransfer => toParcel(partsOf(forest));
export const fromTransfer = (transfer: ForestTransfer): Forest =>
  forestOnThisThread(fromParcel(transfer) as ForestParts);

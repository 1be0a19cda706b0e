/**
 * Another library's forest, with that library's rules of comparison already settled. Each library
 * has one loader that makes this, and nothing else knows how the libraries differ.
 */
import type { Warning } from '../../errors.js';

export const LIBRARIES = ['XGBoost', 'LightGBM', 'scikit-learn'] as const;
export type Library = (typeof LIBRARIES)[number];

export interface LibraryColumn {
  name?: string | undefined;
  /** Whether its splits are sets of categories, which are whole numbers from 0. */
  isCategory: boolean;
  /** The label of each category, in order of their numbers. */
  labels?: string[] | undefined;
  /** Its least and greatest training value. */
  range?: [lowest: number, highest: number] | undefined;
}

export interface CategorySet {
  members: readonly number[];
  /** Every other present value goes the other way. */
  goesRight: boolean;
}

/**
 * Each array has one entry for each node. Node 0 is the root, and nodes that it does not lead to are
 * ignored. Loaders check types and lengths. Children, columns and cycles are checked afterwards.
 */
export interface LibraryTree {
  /** -1 at a leaf. */
  left: Int32Array;
  right: Int32Array;
  /** A leaf's number in a code is its place among the nodes, less this. */
  firstLeaf: number;
  column: Int32Array;
  /** The greatest float64 that goes left. It may be infinite. */
  cut: Float64Array;
  /** The nodes that test a set instead. */
  sets: Map<number, CategorySet>;
  /** 1 where a missing value goes right. */
  missingGoesRight: Uint8Array;
  /** 1 where the forest's sentinel goes the way of a missing value, whatever the cut or set says. */
  sentinelIsMissing?: Uint8Array | undefined;
}

/** A number that trees may take for missing. No cut parts the float64 that stand for it. */
export interface Sentinel {
  value: number;
  /** The float64 above this, and at most the next, stand for the value. */
  above: number;
  atMost: number;
  /** Whether it is no more than a way to write a missing value. */
  isMarker: boolean;
}

/** How often each text comes in a column of rows. */
export type CellCounts = ReadonlyMap<string, number>;

/** What a file leaves open about its category labels, for rows to settle. */
export interface OpenLabels {
  /** The columns that may have labels, and all the labels that they may have. */
  readonly columns: number[];
  readonly labels: string[];
  /** Gives the forest by the cells of each of those columns, or without them by the file alone. */
  settle(cells?: readonly CellCounts[]): LibraryForest;
}

/** What rows hold in one column. */
export interface SeenColumn {
  missingRows: number;
  range?: [lowest: number, highest: number];
  hasZero(): boolean;
}

export interface LibraryForest {
  library: Library;
  columns: LibraryColumn[];
  /** In the order of the columns of the library's own leaf matrix. */
  trees: LibraryTree[];
  sentinel?: Sentinel | undefined;
  /** The greatest float64 that the library takes for less than this category. */
  belowCategory(category: number): number;
  warnings: Warning[];
  openLabels?: OpenLabels | undefined;
  /** The columns that take the numbers of categories, though a user's rows may well hold their labels. */
  unlabelled?: number[] | undefined;
  /** Warns where rows suggest that the library would read them otherwise. */
  doubtRows?: ((forest: LibraryForest, seen: readonly SeenColumn[]) => Warning[]) | undefined;
}

export interface LibraryOptions {
  /** What XGBoost was told means missing. Its files do not say. */
  missing?: number | undefined;
  /** Take only the first trees. */
  trees?: number | undefined;
}

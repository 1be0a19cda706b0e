/** The addon, with its types. Each function takes one flat object and works on a whole batch. */
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { checkChoice, EforestError, messageOf } from '../errors.js';
import type { Binning, RunningTotals, Tallies } from '../model/parts/binning.js';
import type { Codebook, Features, Refinement } from '../model/parts/estimators.js';
import type { GeneralTests } from '../model/trees/imported.js';
import type { Range } from '../pool/ranges.js';
import type { TypedArray } from '../runtime/dtype.js';
import { allocateBytes } from '../runtime/memory.js';

export interface Position {
  row: number;
  column: number;
}

/** Column-major bins or boxes. `Bins` in native/core/binning/binning.h describes them. */
export type Layout = { rows: number; columns: number; stride: number; binBytes: number };

/** A place in `instructionSets()`. */
export type Isa = { isa: number };

/** Some consecutive trees, and the matrix of codes of which they fill some columns. */
export type TreeRun = {
  leaves: Uint32Array;
  nodes: DataView;
  firstTree: number;
  trees: number;
  lost: number;
  codes: TypedArray;
};

/** Every tree of an imported forest. */
export type GeneralRun = TreeRun & Binning & GeneralTests & { numbers: Uint32Array };

/** `GeneralBoxes` in native/core/tree/imported.h describes them. */
export type GeneralBoxes = { rows: number; sideStart: Uint32Array; boxes: DataView };

export type GrowthRows = Layout & { bins: DataView } & (
    | { repeatOf: Uint32Array; binsByRow?: DataView }
    | { labels: Float64Array; regress: boolean; binsByRow: DataView }
  );

export type Growth = GrowthRows & {
  varying: Uint32Array;
  missingRows: Uint32Array;
  seed: number;
  maxDepth: number;
  minLeaf: number;
  rowsPerTree: number;
};

export type Picking = Binning & Tallies & RunningTotals & { value: number; values: TypedArray };

/** `Panels` in native/core/estimate/features.h, and `Correlations` in native/core/estimate/regression.h. */
export type Panels = { rows: number; panels: Float32Array };
export type Correlations = { blockSize: number; correlations: Float32Array };

type OfColumns = Pick<Binning, 'domain'>;
type Boxed = Isa & Layout & Picking & { boxes: DataView };

export type Lessons = { lessons: Float32Array; perRow: number; seed: number };

/** One tree of a compact forest in the making. */
export type Group = Isa &
  Layout &
  Binning &
  Codebook &
  Panels & {
    tree: number;
    trees: number;
    group: Uint32Array;
    bins: DataView;
    importance: Float32Array;
    maxDepth: number;
    minLeaf: number;
    leafOfRow: Uint8Array;
  };

export type Survey = Omit<Binning & Tallies, 'domain' | 'cutStart' | 'tallyStart'> & {
  cutCount: Uint32Array;
  tallyCount: Uint32Array;
  refused: Position | undefined;
};

export interface BinReport {
  /** Four numbers each: the kind (0 missing, 1 out of range), the column, the first row, the rows. */
  inputWarnings: Uint32Array;
  refused: Position | undefined;
}

export interface Addon {
  instructionSets(): InstructionSet[];
  adviseHugePages(call: { memory: DataView }): void;
  survey(call: {
    values: TypedArray;
    domain: Uint8Array;
    begin: number;
    end: number;
    quantised: boolean;
  }): Survey;
  bin(call: Isa & Layout & Binning & { values: TypedArray; bins: DataView }): BinReport;
  hashRows(call: Isa & Layout & { bins: DataView; hashes: Uint32Array }): void;
  reorderRows(call: Isa & Layout & { bins: DataView; order: Uint32Array }): void;
  copyByRow(call: Isa & Layout & { bins: DataView; binsByRow: DataView }): void;
  repeats(
    call: Layout & {
      bins: DataView;
      hashes: Uint32Array;
      part: number;
      parts: number;
      repeatOf: Uint32Array;
    },
  ): number;
  grow(call: Isa & Growth & { firstTree: number; leaves: Uint32Array; nodes: DataView }): void;
  checkTree(call: { nodes: DataView; binCount: Uint32Array }): boolean;
  walk(call: Isa & Layout & TreeRun & { bins: DataView }): void;
  intersect(call: Isa & Layout & TreeRun & { boxes: DataView }): Position | undefined;
  merge(call: Isa & Layout & { boxes: DataView; others: DataView }): void;
  score(
    call: Layout &
      Omit<Picking, 'value'> &
      Pick<TreeRun, 'leaves' | 'nodes'> & {
        bins: DataView;
        rowsBeforeLeaf: Uint32Array;
        depth: Float64Array;
        rarity: Float64Array;
        blamed?: Int32Array;
        boxes?: DataView;
      },
  ): void;
  pick(call: Boxed): Position | undefined;
  repair(call: TreeRun & Binning & { rows: number; mended: TypedArray; setAside: Uint8Array }): void;
  standardise(call: OfColumns & Features & Panels & Range & { values: TypedArray }): void;
  /** The range is of panels. */
  correlate(call: Isa & OfColumns & Features & Panels & Correlations & Range): void;
  /** The range is of columns. */
  relate(call: OfColumns & Refinement & Correlations & Range): void;
  drawLessons(call: Boxed & Refinement & Lessons & { importance: Float32Array; firstRow: number }): void;
  teach(call: Lessons & Pick<Refinement, 'adviser' | 'trust'>): void;
  refine(call: Boxed & Refinement): void;
  growCompact(call: Group & { nodes: DataView }): number;
  learnContext(call: Group): void;
  pickCompact(call: Boxed & Codebook & TreeRun): void;
  /** Checks the first tree. */
  checkGeneralTree(call: Binning & GeneralTests & Pick<GeneralRun, 'leaves' | 'nodes' | 'numbers'>): boolean;
  walkGeneral(call: Isa & Layout & GeneralRun & { bins: DataView }): void;
  intersectGeneral(call: GeneralRun & GeneralBoxes & { ranks: Uint32Array }): Position | undefined;
  pickGeneral(call: Isa & Picking & GeneralTests & GeneralBoxes): Position | undefined;
}

export type InstructionSet = 'portable' | 'avx2' | 'knl' | 'avx512';

let addon: Addon | undefined;

export function native(): Addon {
  if (addon !== undefined) return addon;
  const require = createRequire(import.meta.url);
  const root = dirname(require.resolve('eforest/package.json'));
  const chosen = process.env.EFOREST_ADDON;
  try {
    addon = require(chosen || join(root, 'build/Release/eforest.node')) as Addon;
    return addon;
  } catch (error) {
    // Make would take a build from another system for up to date, so the folder has to go.
    const mend = chosen
      ? 'EFOREST_ADDON names it: correct that, or unset it.'
      : `To build it, go to ${root}, remove the folder "build" if there is one, and run "npm run install". ` +
        'That needs a C++20 compiler, make and Python.';
    const reason = messageOf(error).split('\n')[0];
    throw new EforestError('NO_ADDON', `The native addon did not load: ${reason}. ${mend}`, { cause: error });
  }
}

/** Memory for nodes or bins, which the kernels read all over. */
export function allocateLarge(bytes: number): DataView {
  const memory = allocateBytes(bytes);
  native().adviseHugePages({ memory });
  return memory;
}

/** The instruction sets that this processor runs, fastest first. */
export const instructionSets = (): InstructionSet[] => native().instructionSets();

export function chooseInstructionSet(wanted: string | undefined): InstructionSet {
  const sets = instructionSets();
  if (wanted !== undefined) return checkChoice('isa on this processor', wanted, sets);
  return checkChoice('EFOREST_ISA on this processor', process.env.EFOREST_ISA || sets[0], sets);
}

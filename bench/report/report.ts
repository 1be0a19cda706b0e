/** What a suite reports. The JSON file is exactly this, and the terminal and the HTML page are views of it. */
import Type, { type Static } from 'typebox';

export const FORMAT = 1;

/** A measurement. One that was repeated has the median as its value, and its least and greatest. */
const Figure = Type.Object({
  value: Type.Number(),
  low: Type.Optional(Type.Number()),
  high: Type.Optional(Type.Number()),
  runs: Type.Optional(Type.Number()),
});

const Column = Type.Object({
  title: Type.String(),
  unit: Type.Optional(Type.String()),
  /** Whether `--compare` shows it. */
  compared: Type.Optional(Type.Boolean()),
});

/** A row's leading cells of text name it. */
const Table = Type.Object({
  title: Type.String(),
  columns: Type.Array(Column),
  rows: Type.Array(Type.Array(Type.Union([Type.String(), Figure]))),
});

const Axis = Type.Object({ title: Type.String(), log: Type.Optional(Type.Boolean()) });

const Lines = Type.Object({
  kind: Type.Literal('lines'),
  title: Type.String(),
  x: Axis,
  y: Axis,
  /** `drawn` lines are not measured: an ideal, or a prediction. */
  points: Type.Array(
    Type.Object({ series: Type.String(), x: Type.Number(), y: Figure, drawn: Type.Optional(Type.Boolean()) }),
  ),
});

const Bars = Type.Object({
  kind: Type.Literal('bars'),
  title: Type.String(),
  axis: Type.String(),
  bars: Type.Array(Type.Object({ label: Type.String(), series: Type.String(), length: Figure })),
});

/** Points of one series and variant are joined. A series has a colour, and a variant a symbol. */
const Scatter = Type.Object({
  kind: Type.Literal('scatter'),
  title: Type.String(),
  x: Axis,
  y: Axis,
  points: Type.Array(
    Type.Object({
      series: Type.String(),
      variant: Type.Optional(Type.String()),
      x: Type.Number(),
      y: Type.Number(),
    }),
  ),
  landmark: Type.Optional(Type.Object({ x: Type.Number(), label: Type.String() })),
});

/** Pictures under each other. Each is a PNG file in base64. */
const Grid = Type.Object({
  title: Type.String(),
  strips: Type.Array(Type.Object({ label: Type.String(), remark: Type.String(), png: Type.String() })),
});

const Target = Type.Object({
  name: Type.String(),
  measured: Figure,
  unit: Type.String(),
  better: Type.Union([Type.Literal('higher'), Type.Literal('lower')]),
  must: Type.Number(),
  aim: Type.Optional(Type.Number()),
});

const Section = Type.Object({
  title: Type.String(),
  /** Why nothing was measured, and how to mend that. */
  skipped: Type.Optional(Type.String()),
  /** Why its figures should not be trusted. */
  cautions: Type.Optional(Type.Array(Type.String())),
  notes: Type.Array(Type.String()),
  tables: Type.Array(Table),
  plots: Type.Optional(Type.Array(Type.Union([Lines, Bars, Scatter]))),
  grids: Type.Optional(Type.Array(Grid)),
  targets: Type.Optional(Type.Array(Target)),
});

/** Reports with the same `id` measured the same work. */
const Identity = Type.Object({ id: Type.String(), description: Type.String() });

const Machine = Type.Object({
  processor: Type.String(),
  sockets: Type.Number(),
  cores: Type.Number(),
  threads: Type.Number(),
  /** Those of the affinity mask. */
  allowedThreads: Type.Number(),
  /** A container's, in cores. */
  quota: Type.Union([Type.Number(), Type.Null()]),
  memoryBytes: Type.Number(),
  workers: Type.Number(),
  isa: Type.String(),
  system: Type.String(),
  versions: Type.Record(Type.String(), Type.String()),
});

export const Report = Type.Object({
  format: Type.Literal(FORMAT),
  suite: Type.String(),
  date: Type.String(),
  quick: Type.Boolean(),
  workload: Identity,
  machine: Machine,
  sections: Type.Array(Section),
});

export type Figure = Static<typeof Figure>;
export type Cell = string | Figure;
export type Column = Static<typeof Column>;
export type Table = Static<typeof Table>;
export type Lines = Static<typeof Lines>;
export type Bars = Static<typeof Bars>;
export type Scatter = Static<typeof Scatter>;
export type Grid = Static<typeof Grid>;
export type Target = Static<typeof Target>;
export type Section = Static<typeof Section>;
export type Identity = Static<typeof Identity>;
export type Machine = Static<typeof Machine>;
export type Report = Static<typeof Report>;

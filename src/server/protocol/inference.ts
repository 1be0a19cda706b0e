/** The Open Inference Protocol: which tensors stand for rows, codes and scores. */
import type { RowsInput } from '../../data/infer/conform.js';
import { type Matrix, product, shownShape, widthOf } from '../../data/rows/matrix.js';
import { type Column, cellOf, Table } from '../../data/rows/table.js';
import { EforestError, type Warning } from '../../errors.js';
import type { Info } from '../../forest/info.js';
import { withHugeIntegersQuoted, withoutBareWords } from '../../runtime/json.js';
import { counted, shown } from '../../wording.js';
import type { Batch } from './bodies.js';
import { fieldsOf, parseJson } from './documents.js';
import type { OperationName } from './operations.js';
import type { Room } from './room.js';
import {
  badRequest,
  datatypeOf,
  readTensors,
  type Tensor,
  type TensorCell,
  tensorOf,
  writeTensor,
} from './tensors.js';

/** What the reply needs of its request. */
export interface InferenceForm {
  model: string;
  id: string | undefined;
  outputs: { name: string; isBinary: boolean }[];
}

const ANY_ROWS = -1;
const OPERATION_OF_OUTPUT = new Map<string, OperationName>([
  ['codes', 'encode'],
  ['scores', 'score'],
]);

/** Only a float can say that a cell is missing. An imported forest may decode any cell so. */
function datatypeOfColumn({ kind }: Column, c: number, { ranges, training }: Info): string {
  if (kind === 'category' || kind === 'date') return 'BYTES';
  if (kind === 'number' || ranges![c]!.missingRows > 0 || training.library) return 'FP64';
  return kind === 'boolean' ? 'BOOL' : 'INT64';
}

type TensorMetadata = Omit<Tensor, 'cells'>;

function rowTensors(info: Info): TensorMetadata[] {
  const { schema } = info;
  if (schema.kind === 'matrix')
    return [{ name: 'rows', datatype: datatypeOf(schema.dtype), shape: [ANY_ROWS, ...schema.shape] }];
  return schema.columns.map((column, c) => ({
    name: column.name,
    datatype: datatypeOfColumn(column, c, info),
    shape: [ANY_ROWS],
  }));
}

export function metadataOf(
  name: string,
  info: Info,
  { canScore, decodes }: { canScore: boolean; decodes: boolean },
): object {
  const codes = { name: 'codes', datatype: datatypeOf(info.codeType), shape: [ANY_ROWS, info.trees] };
  const scores = { name: 'scores', datatype: 'FP64', shape: [ANY_ROWS] };
  const tensors = decodes
    ? { inputs: [codes], outputs: rowTensors(info) }
    : { inputs: rowTensors(info), outputs: canScore ? [codes, scores] : [codes] };
  return { name, versions: [info.fingerprint], platform: 'eforest', ...tensors };
}

function matrixOf({ name, datatype, shape, cells }: Tensor): Matrix {
  if (ArrayBuffer.isView(cells)) return { data: cells, shape };
  if (datatype === 'BYTES')
    throw new EforestError('BAD_VALUE', `The input ${shown(name)} must hold numbers, but is BYTES.`);
  return { data: Float64Array.from(cells, (cell) => Number(cell ?? Number.NaN)), shape };
}

function recordsOf(columns: readonly Tensor[]): RowsInput {
  const [rows] = columns[0]!.shape;
  const odd = columns.find(({ shape }) => shape[0] !== rows || product(shape) !== rows);
  if (odd) {
    throw new EforestError(
      'BAD_SHAPE',
      `Each column needs one value for each of ${counted(rows!, 'row')}, but ${shown(odd.name)} has the shape ${shownShape(odd.shape)}.`,
    );
  }
  return Array.from({ length: rows! }, (_, row) =>
    Object.fromEntries(columns.map(({ name, cells }) => [name, cells[row] as TensorCell])),
  );
}

/** A table's own column may be called "codes" too, but has one value a row. */
function areCodes([first, ...others]: readonly Tensor[], { schema }: Info): boolean {
  if (first!.name !== 'codes' || others.length > 0) return false;
  const isTheOnlyColumn =
    schema.kind === 'table' && schema.columns.length === 1 && schema.columns[0]!.name === 'codes';
  return !isTheOnlyColumn || product(first!.shape.slice(1)) > 1;
}

function rowsOf(tensors: readonly Tensor[], { schema }: Info): () => RowsInput {
  if (schema.kind === 'table') return () => recordsOf(tensors);
  if (tensors.length === 1 && tensors[0]!.name === 'rows') return () => matrixOf(tensors[0]!);
  throw badRequest(
    `Expected the one input "rows" or "codes", but got ${shown(tensors.map(({ name }) => name).join(', '))}.`,
  );
}

function outputsOf(
  asked: unknown,
  offered: readonly string[],
  usual: readonly string[],
  isBinary: boolean,
): InferenceForm['outputs'] {
  if (asked === undefined || asked === null || (Array.isArray(asked) && asked.length === 0))
    return usual.map((name) => ({ name, isBinary }));
  if (!Array.isArray(asked)) throw badRequest(`Expected a list of outputs, but got ${shown(asked)}.`);
  const open = new Set(offered);
  return asked.map((output) => {
    const { name, parameters } = Object(output);
    if (!open.delete(name))
      throw badRequest(
        `These inputs give the outputs ${shown(offered.join(', '))}, each once, but ${shown(name)} was asked for.`,
      );
    return { name, isBinary: Boolean(Object(parameters).binary_data ?? isBinary) };
  });
}

export interface InferenceBody {
  model: string;
  canScore: boolean;
  query: Record<string, unknown>;
  /** From the header Inference-Header-Content-Length: where the JSON ends, if tensors follow it. */
  jsonBytes: string | undefined;
}

export function readInference(
  body: Buffer,
  { model, canScore, jsonBytes = `${body.length}` }: InferenceBody,
  info: Info,
  maxBodyBytes: number,
  room: Room,
): Batch & { operations: OperationName[]; form: InferenceForm } {
  if (!/^\d+$/.test(jsonBytes) || Number(jsonBytes) > body.length) {
    throw badRequest(
      `Inference-Header-Content-Length is ${shown(jsonBytes)}, but the body has ${counted(body.length, 'byte')}.`,
    );
  }
  const document = parseJson(body.subarray(0, Number(jsonBytes)), maxBodyBytes, (text) =>
    withHugeIntegersQuoted(withoutBareWords(text)),
  );
  const { id, inputs, outputs: asked, parameters } = fieldsOf(document);
  const { binary_data_output: isBinary, ...given } = fieldsOf(parameters);
  const tensors = readTensors(inputs, body.subarray(Number(jsonBytes)), room);
  const decodes = areCodes(tensors, info);
  const offered = decodes ? rowTensors(info).map(({ name }) => name) : [...OPERATION_OF_OUTPUT.keys()];
  const outputs = outputsOf(asked, offered, decodes || canScore ? offered : ['codes'], Boolean(isBinary));
  return {
    rows: decodes ? () => matrixOf(tensors[0]!) : rowsOf(tensors, info),
    count: tensors[0]!.shape[0]!,
    packed: outputs.every((output) => output.isBinary),
    options: given,
    operations: decodes ? ['decode'] : outputs.map(({ name }) => OPERATION_OF_OUTPUT.get(name)!),
    form: { model, id: typeof id === 'string' ? id : undefined, outputs },
  };
}

function columnTensor(table: Table, c: number, info: Info): Tensor {
  const column = table.columns[c]!;
  const head = { name: column.name, datatype: datatypeOfColumn(column, c, info), shape: [table.shape[0]] };
  const held = Float64Array.from(
    { length: table.shape[0] },
    (_, row) => table.data[row * widthOf(table) + c]!,
  );
  if (head.datatype === 'FP64') return { ...head, cells: held };
  if (head.datatype === 'INT64') return { ...head, cells: BigInt64Array.from(held, BigInt) };
  return { ...head, cells: Array.from(held, (value) => cellOf(column, value) ?? '') };
}

/** `matrices` has what each of the request's operations gave. Gives the JSON, and the tensors that follow it. */
export function writeInference(
  { model, id, outputs }: InferenceForm,
  matrices: readonly Matrix[],
  info: Info,
  warnings: readonly Warning[],
): Uint8Array[] {
  const [first] = matrices;
  const places = first instanceof Table ? new Map(first.columns.map(({ name }, c) => [name, c])) : undefined;
  const written = outputs.map(({ name, isBinary }, place) =>
    writeTensor(
      places ? columnTensor(first as Table, places.get(name)!, info) : tensorOf(name, matrices[place]!),
      isBinary,
    ),
  );
  // The protocol's parameters hold no lists.
  const parameters = {
    fingerprint: info.fingerprint,
    ...(warnings.length > 0 && { warnings: JSON.stringify(warnings) }),
  };
  const json = Buffer.from(
    JSON.stringify({
      model_name: model,
      model_version: info.fingerprint,
      id,
      parameters,
      outputs: written.map(({ entry }) => entry),
    }),
  );
  return [json, ...written.flatMap(({ bytes }) => bytes ?? [])];
}

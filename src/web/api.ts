/** Requests to the server. URLs are relative, so the page also works below a proxy's prefix. */
import type { Code, Column, Model, Warning } from './model.js';
import { askForToken } from './token.js';

let token: string | undefined;

export class Refusal extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

const PLAINER: Record<string, string> = {
  BUSY: 'The server is busy. Try again in a moment.',
  WRONG_MODEL: 'The server has loaded another version of this model. Reload the page.',
};

async function request(path: string, init: RequestInit = {}): Promise<Response> {
  for (;;) {
    const sent = token;
    const headers = { ...init.headers, ...(sent !== undefined && { Authorization: `Bearer ${sent}` }) };
    const reply = await fetch(path, { ...init, headers }).catch(() => {
      throw new Error('The server does not answer. Check that it is still running.');
    });
    if (reply.ok) return reply;
    if (reply.status !== 401) {
      const { code, message } = await reply.json().catch(() => ({}));
      throw new Refusal(code, PLAINER[code] ?? message ?? `The server answered with status ${reply.status}.`);
    }
    if (token === sent) token = await askForToken(sent !== undefined);
  }
}

export const listModels = async (): Promise<Model[]> => (await (await request('v1/models')).json()).models;

/** A Blob goes as CSV, and anything else as JSON. */
export function post(model: Model, route: string, body: Blob | object, accept: string): Promise<Response> {
  const isCsv = body instanceof Blob;
  return request(`v1/models/${encodeURIComponent(model.name)}/${route}`, {
    method: 'POST',
    headers: { 'Content-Type': isCsv ? 'text/csv' : 'application/json', Accept: accept },
    body: isCsv ? body : JSON.stringify(body),
  });
}

export async function ask<Reply>(model: Model, route: string, body: Blob | object) {
  return (await (await post(model, route, body, 'application/json')).json()) as Reply & {
    warnings: Warning[];
  };
}

export interface Encoded {
  count: number;
  codeOf(row: number): Code;
  warnings: Warning[];
}

const CODE_ARRAYS = { uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array };

/** Codes come as npy, since millions of them in JSON would stall the page. */
export async function encode(model: Model, rows: Blob | object): Promise<Encoded> {
  const reply = await post(model, 'encode', rows, 'application/x-npy');
  if (reply.headers.get('Eforest-Fingerprint') !== model.fingerprint) throw new Error(PLAINER.WRONG_MODEL);
  const bytes = await reply.arrayBuffer();
  const entries = new CODE_ARRAYS[model.codeType](bytes, 10 + new DataView(bytes).getUint16(8, true));
  const { trees, lost } = model;
  return {
    count: entries.length / trees,
    codeOf: (row) =>
      Array.from(entries.subarray(row * trees, (row + 1) * trees), (leaf) => (leaf === lost ? null : leaf)),
    warnings: JSON.parse(reply.headers.get('Eforest-Warnings') ?? '[]'),
  };
}

/** The item of a list is named `list[item]`. */
function cellIn(record: Record<string, unknown>, { name, list }: Column): unknown {
  if (list === undefined) return record[name];
  return (record[list] as unknown[] | null)?.[Number(name.slice(list.length + 1, -1))] ?? null;
}

/** Each row as a flat list of its cells, in the order of the model's columns. */
export async function decode<Cell>(model: Model, codes: Code[], value: string): Promise<Cell[][]> {
  const { schema, fingerprint } = model;
  const { rows } = await ask<{ rows: unknown[] }>(model, 'decode', { codes, value, fingerprint });
  return rows.map((row) =>
    schema.kind === 'table'
      ? schema.columns.map((column) => cellIn(row as Record<string, unknown>, column) as Cell)
      : ([row].flat(schema.shape.length) as Cell[]),
  );
}

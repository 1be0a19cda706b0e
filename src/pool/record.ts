/**
 * A shard on its way to a worker. Views travel as their buffer and bounds, because structured
 * cloning silently cuts a view's offset and length modulo 2^32.
 */

import type { TaskName } from '../engine/tasks/codec.js';
import { type Dtype, dtypeOf, isTypedArray, viewAs } from '../runtime/dtype.js';

type View = [name: string, buffer: ArrayBufferLike, byteOffset: number, length: number, dtype: Dtype | null];

export interface Parcel {
  fields: Record<string, unknown>;
  views: View[];
}

export interface Message {
  /** Absent when the worker is only to collect its garbage. */
  shard?: Parcel & { task: TaskName; isa: number };
  /** A worker collects its garbage when this differs from the last that it saw. */
  epoch: number;
}

export function wrap(input: object): Parcel {
  const parcel: Parcel = { fields: {}, views: [] };
  for (const [name, value] of Object.entries(input)) {
    if (!ArrayBuffer.isView(value)) {
      parcel.fields[name] = value;
      continue;
    }
    // A plain buffer would be copied whole, and what the worker wrote to it would be lost.
    if (!(value.buffer instanceof SharedArrayBuffer)) throw new TypeError(`${name} is not in shared memory`);
    const typed = isTypedArray(value);
    const length = typed ? value.length : value.byteLength;
    parcel.views.push([name, value.buffer, value.byteOffset, length, typed ? dtypeOf(value) : null]);
  }
  return parcel;
}

export function unwrap({ fields, views }: Parcel): object {
  for (const [name, buffer, byteOffset, length, dtype] of views) {
    fields[name] = dtype
      ? viewAs(dtype, buffer, byteOffset, length)
      : new DataView(buffer, byteOffset, length);
  }
  return fields;
}

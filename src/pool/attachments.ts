/** What a pool's workers keep between jobs: leased buffers, and values such as a model's parts. */
import { isOwnedElsewhere } from '../runtime/garbage.js';
import { isReused } from '../runtime/leases.js';
import type { JobNotice, Notice } from './protocol.js';
import { type Parcel, toParcel } from './record.js';

/** For each value that workers may keep, how to make every pool that has it forget it. */
const keepers = new WeakMap<object, Set<() => void>>();

/** As a field of a job's input, the value is then sent to each worker only once. It must never change. */
export function attachable<Value extends object>(value: Value): Value {
  if (!keepers.has(value)) keepers.set(value, new Set());
  return value;
}

/** Happens by itself when the value is collected. No running job may use it. */
export function detach(value: object): void {
  for (const forget of keepers.get(value) ?? []) forget();
  keepers.get(value)?.clear();
}

/** About what any job leaves in a worker's own heap. */
const JOB_BYTES = 2 ** 13;

export class Attachments {
  /** Memory that workers have seen, or will, and do not keep. */
  garbageBytes = 0;
  readonly #ids = new WeakMap<object, number>();
  readonly #held = new Map<number, SharedArrayBuffer | Parcel>();
  readonly #seen = new WeakSet<SharedArrayBuffer>();
  readonly #collected = new FinalizationRegistry((id: number) => this.#forget(id));
  readonly #onDetach: () => void;
  #changes: Pick<Notice, 'attach' | 'detach'> = { attach: [], detach: [] };
  #lastId = 0;

  constructor(onDetach: () => void) {
    this.#onDetach = onDetach;
  }

  pack(input: unknown): Pick<JobNotice, 'input' | 'attachedFields'> {
    const attachedFields = Object.entries(Object(input))
      .filter(([, value]) => keepers.has(value as object))
      .map(([name, value]): [string, number] => [name, this.#attachValue(value as object)]);
    const others =
      attachedFields.length > 0 ? { ...(input as object), ...Object.fromEntries(attachedFields) } : input;
    const parcel = this.#parcelOf(others);
    this.garbageBytes += JOB_BYTES;
    for (const buffer of parcel.buffers) {
      if (!this.#seen.has(buffer) && !isOwnedElsewhere(buffer)) this.garbageBytes += buffer.byteLength;
      this.#seen.add(buffer);
    }
    return { input: parcel, attachedFields };
  }

  /** Since they were last taken. */
  takeChanges(): Pick<Notice, 'attach' | 'detach'> {
    const changes = this.#changes;
    this.#changes = { attach: [], detach: [] };
    return changes;
  }

  /** For a worker that has just started. */
  all(): Pick<Notice, 'attach' | 'detach'> {
    return { attach: [...this.#held], detach: [] };
  }

  #parcelOf(value: unknown): Parcel {
    return toParcel(value, (buffer) =>
      isReused(buffer) ? (this.#ids.get(buffer) ?? this.#attach(buffer, buffer)) : undefined,
    );
  }

  #attachValue(value: object): number {
    const known = this.#ids.get(value);
    if (known !== undefined && this.#held.has(known)) return known;
    const id = this.#attach(value, this.#parcelOf(value));
    this.#collected.register(value, id);
    keepers.get(value)!.add(() => this.#forget(id));
    return id;
  }

  #attach(key: object, attachment: SharedArrayBuffer | Parcel): number {
    const id = ++this.#lastId;
    this.#ids.set(key, id);
    this.#held.set(id, attachment);
    this.#changes.attach.push([id, attachment]);
    return id;
  }

  #forget(id: number): void {
    const parcel = this.#held.get(id) as Parcel | undefined;
    if (parcel === undefined) return;
    for (const buffer of parcel.buffers) this.garbageBytes += buffer.byteLength;
    this.#held.delete(id);
    this.#changes.detach.push(id);
    this.#onDetach();
  }
}

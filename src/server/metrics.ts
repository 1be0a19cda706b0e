/** What /metrics tells Prometheus. */
import { Counter, collectDefaultMetrics, exponentialBuckets, Gauge, Histogram, Registry } from 'prom-client';
import type { Admission } from './front/admission.js';

/** What is known of a finished request. It is logged too, so it holds nothing of the rows. */
export interface RequestRecord {
  route: string;
  status: number;
  /** Only the name of a model that exists, so that clients cannot add labels without end. */
  model?: string;
  rows?: number;
  queuedSeconds?: number;
  computeSeconds?: number;
  error?: string;
}

export function createMetrics(admission: Admission) {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  const labelNames = ['route', 'model'] as const;
  const seconds = (name: string, help: string) =>
    new Histogram({ name, help, labelNames, buckets: exponentialBuckets(1e-4, 4, 10), registers });
  const gauge = (name: string, help: string, read: () => number) =>
    new Gauge({
      name,
      help,
      registers,
      collect() {
        this.set(read());
      },
    });

  const requests = new Counter({
    name: 'eforest_requests_total',
    help: 'Requests. Status 499 is a client that left.',
    labelNames: [...labelNames, 'status'],
    registers,
  });
  const rows = new Counter({
    name: 'eforest_rows_total',
    help: 'Rows and codes that were answered.',
    labelNames,
    registers,
  });
  const reloads = new Counter({
    name: 'eforest_reloads_total',
    help: 'Reloads of a model.',
    labelNames: ['model', 'outcome'],
    registers,
  });
  const queued = seconds('eforest_queued_seconds', 'How long a request waited for its turn.');
  const computing = seconds('eforest_compute_seconds', 'How long its turn took.');
  gauge('eforest_queue_bytes', 'Memory that is held for requests under way.', () => admission.bytes);
  gauge('eforest_queue_requests', 'Requests under way.', () => admission.requests);

  return {
    registry,
    reloads,
    record({ route, model = '', status, ...request }: RequestRecord): void {
      requests.inc({ route, model, status });
      if (status !== 200 || request.rows === undefined) return;
      rows.inc({ route, model }, request.rows);
      queued.observe({ route, model }, request.queuedSeconds!);
      computing.observe({ route, model }, request.computeSeconds!);
    },
  };
}

/** What /metrics tells Prometheus. Each front end counts its own requests, and the main thread adds them up. */
import {
  AggregatorRegistry,
  Counter,
  collectDefaultMetrics,
  exponentialBuckets,
  Gauge,
  Histogram,
  Registry,
} from 'prom-client';
import type { Info } from '../forest/info.js';
import type { QueueCounters } from './queue-counters.js';

/** What is known of a finished request. It is logged too, so it holds nothing of the rows. */
export interface RequestRecord {
  route: string;
  status: number;
  /** Only the name of a model that exists, so that clients cannot add labels without end. */
  model?: string;
  rows?: number;
  /** Where rows were scored: how many lie past percentile 99. */
  unusualRows?: number | undefined;
  queuedSeconds?: number;
  computeSeconds?: number;
  error?: string;
}

export type MetricsSnapshot = Awaited<ReturnType<Registry['getMetricsAsJSON']>>;

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

const ROUTE = ['route', 'model'];

/** A registry with brief ways to add to it. */
class Metrics extends Registry {
  counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this] });
  }

  gauge(name: string, help: string, labelNames: string[] = []): Gauge {
    return new Gauge({ name, help, labelNames, registers: [this] });
  }

  seconds(name: string, help: string, labelNames: string[]): Histogram {
    const buckets = exponentialBuckets(1e-4, 4, 10);
    return new Histogram({ name, help, labelNames, buckets, registers: [this] });
  }
}

export class RequestMetrics extends Metrics {
  readonly #requests = this.counter('eforest_requests_total', 'Requests. 499 is a client that left.', [
    ...ROUTE,
    'status',
  ]);
  readonly #rows = this.counter('eforest_rows_total', 'Rows and codes that were answered.', ROUTE);
  readonly #scored = this.counter('eforest_scored_rows_total', 'Rows that were scored.', ['model']);
  readonly #unusual = this.counter('eforest_unusual_rows_total', 'Scored rows past percentile 99.', [
    'model',
  ]);
  readonly #queued = this.seconds('eforest_queued_seconds', 'How long a request waited for its turn.', ROUTE);
  readonly #computing = this.seconds('eforest_compute_seconds', 'How long its turn took.', ROUTE);

  record({ route, model = '', status, ...request }: RequestRecord): void {
    this.#requests.inc({ route, model, status });
    if (status !== 200 || request.rows === undefined) return;
    this.#rows.inc({ route, model }, request.rows);
    this.#queued.observe({ route, model }, request.queuedSeconds!);
    this.#computing.observe({ route, model }, request.computeSeconds!);
    if (request.unusualRows === undefined) return;
    this.#scored.inc({ model }, request.rows);
    this.#unusual.inc({ model }, request.unusualRows);
  }
}

export class ServerMetrics extends Metrics {
  readonly reloads = this.counter('eforest_reloads_total', 'Reloads of a model.', ['model', 'outcome']);
  readonly #models = this.gauge('eforest_model_info', 'Is 1 for each model served.', [
    'model',
    'fingerprint',
  ]);
  readonly #bytes = this.gauge('eforest_queue_bytes', 'Memory that is held for requests under way.');
  readonly #requests = this.gauge('eforest_queue_requests', 'Requests under way.');
  readonly #latest = new Map<object, MetricsSnapshot>();
  /** The last counts of front ends that have died, so that no counter ever goes back. */
  readonly #retired: MetricsSnapshot[] = [];

  constructor(readonly queue: QueueCounters) {
    super();
    collectDefaultMetrics({ register: this });
  }

  update(frontEnd: object, snapshot: MetricsSnapshot): void {
    this.#latest.set(frontEnd, snapshot);
  }

  retire(frontEnd: object): void {
    const last = this.#latest.get(frontEnd);
    if (last) this.#retired.push(last);
    this.#latest.delete(frontEnd);
  }

  text(models: Iterable<{ name: string; info: Info }>): Promise<string> {
    this.#bytes.set(1024 * this.queue.total('kibibytes'));
    this.#requests.set(this.queue.total('requests'));
    this.#models.reset();
    for (const { name, info } of models) this.#models.set({ model: name, fingerprint: info.fingerprint }, 1);
    const requests = AggregatorRegistry.aggregate([...this.#retired, ...this.#latest.values()]);
    return Registry.merge([this, requests as Registry]).metrics();
  }
}

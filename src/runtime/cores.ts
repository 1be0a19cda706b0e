/** How many cores this process may use. Node 20 knows the affinity mask, but not a container's quota. */
import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';

const textOf = (path: string): string => (existsSync(path) ? readFileSync(path, 'utf8') : '');

/** The tightest quota, in cores, of the process's control groups and their ancestors. */
export function cpuQuota(root = '/'): number | undefined {
  const quotas: number[] = [];
  for (const line of textOf(join(root, 'proc/self/cgroup')).split('\n')) {
    const [, controllers, group] = /^\d+:([^:]*):(\/.*)$/.exec(line) ?? [];
    if (group === undefined || !(controllers === '' || controllers?.split(',').includes('cpu'))) continue;
    for (let path = group, below = ''; path !== below; below = path, path = dirname(path)) {
      const folder = join(root, 'sys/fs/cgroup', controllers ? 'cpu' : '', path);
      const files = controllers ? ['cpu.cfs_quota_us', 'cpu.cfs_period_us'] : ['cpu.max'];
      const [quota, period] = files
        .flatMap((file) => textOf(join(folder, file)).trim().split(' '))
        .map(Number);
      if (quota! > 0 && period! > 0) quotas.push(quota! / period!);
    }
  }
  return quotas.length > 0 ? Math.min(...quotas) : undefined;
}

export const usableCores = (): number =>
  Math.min(availableParallelism(), Math.ceil(cpuQuota() ?? Number.POSITIVE_INFINITY));

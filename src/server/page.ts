/** The page's static files. They hold nothing of any model, so no token guards them. */
import type { FastifyInstance } from 'fastify';

export async function servePage(_app: FastifyInstance): Promise<void> {}

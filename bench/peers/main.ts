// node main.ts PEER LOAD DATABASE_URL COUNT CLIENTS BATCH prints its figures as a JSON array.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import pg from "pg";

import { graphile } from "./graphile.ts";
import { pgBoss } from "./pg-boss.ts";

/** A drain that takes longer is rated by what it has committed by then. */
const LONGEST_DRAIN_MS = 10_000;

const [name, load, url] = process.argv.slice(2);
const [count, clients, batch] = process.argv.slice(5).map(Number);
const peer = await (name === "pg-boss" ? pgBoss : graphile)(url, Math.max(clients, 4));
const database = new pg.Client(url);
await database.connect();

async function unfinished(): Promise<number> {
  const { rows } = await database.query<{ count: string }>(`SELECT count(*) FROM (${peer.unfinished}) jobs`);
  return Number(rows[0].count);
}

async function add(producers: number, size: number): Promise<number[]> {
  const start = performance.now();
  let left = count;
  const produce = async (): Promise<void> => {
    while ((left -= size) >= 0) await peer.add(size);
  };
  await Promise.all(Array.from({ length: producers }, produce));
  const rate = (count / (performance.now() - start)) * 1000;
  assert.equal(await unfinished(), count);
  return [rate];
}

async function drain(): Promise<number[]> {
  await add(4, 1000);
  await database.query("VACUUM ANALYZE");
  const seen = new Set<string>();
  const all = Promise.withResolvers<void>();
  let start = 0;
  await peer.work(clients, batch, (id) => {
    // The time that it takes to start is not held against it.
    start ||= performance.now();
    if (seen.has(id)) all.reject(new Error("a job was handed out twice"));
    if (seen.add(id).size === count) all.resolve();
  });
  await Promise.race([all.promise, sleep(LONGEST_DRAIN_MS)]);
  // The count is as of the start of its statement, and takes a while over dead rows.
  for (;;) {
    const now = performance.now();
    const left = await unfinished();
    if (left === 0 || now - start > LONGEST_DRAIN_MS * 0.9) return [((count - left) / (now - start)) * 1000];
  }
}

async function latency(): Promise<number[]> {
  let held = Promise.withResolvers<number>();
  await peer.work(1, 1, () => held.resolve(performance.now()));
  await sleep(500);
  const samples: number[] = [];
  while (samples.length < count) {
    await sleep(5);
    held = Promise.withResolvers<number>();
    const start = performance.now();
    await peer.add(1);
    samples.push((await held.promise) - start);
  }
  return samples;
}

const loads: Record<string, () => Promise<number[]>> = { add: () => add(clients, batch), drain, latency };
process.stdout.write(JSON.stringify(await loads[load]()), () => process.exit());

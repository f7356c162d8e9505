import { Logger, makeWorkerUtils, run } from "graphile-worker";

import { data, type Peer } from "./peer.ts";

export async function graphile(connectionString: string, clients: number): Promise<Peer> {
  const logger = new Logger(() => () => {});
  const utils = await makeWorkerUtils({ connectionString, logger, maxPoolSize: clients });
  await utils.migrate();
  return {
    add: (count) =>
      count === 1
        ? utils.addJob("work", data)
        : utils.addJobs(Array.from({ length: count }, () => ({ identifier: "work", payload: data }))),
    async work(workers, batch, taken) {
      await run({
        taskList: { work: (_, { job }) => taken(job.id) },
        logger,
        preset: {
          worker: {
            connectionString,
            // With a local queue, the concurrency is that of its own performance guide.
            concurrentJobs: batch > 1 ? 24 : workers,
            maxPoolSize: 33,
            localQueue: { size: batch > 1 ? batch : -1 },
            completeJobBatchDelay: 0,
            failJobBatchDelay: 0,
          },
        },
      });
    },
    unfinished: "SELECT FROM graphile_worker._private_jobs",
  };
}

import { PgBoss } from "pg-boss";

import { data, type Peer } from "./peer.ts";

export async function pgBoss(connectionString: string, clients: number): Promise<Peer> {
  const boss = new PgBoss({ connectionString, max: clients, supervise: false, schedule: false });
  await boss.start();
  await boss.createQueue("work");
  // Its own workers rest between polls, so these fetch and complete as fast as they can.
  const loop = async (batchSize: number, taken: (id: string) => void): Promise<void> => {
    for (;;) {
      const ids = (await boss.fetch("work", { batchSize })).map((job) => job.id);
      if (ids.length === 0) return;
      ids.forEach((id) => taken(id));
      await boss.complete("work", ids);
    }
  };
  return {
    add: (count) =>
      count === 1
        ? boss.send("work", data)
        : boss.insert("work", Array.from({ length: count }, () => ({ data }))),
    async work(workers, batch, taken) {
      for (let worker = 0; worker < workers; worker++) void loop(batch, taken);
    },
    unfinished: "SELECT FROM pgboss.job WHERE state < 'completed'",
  };
}

import { readFile, rename } from "node:fs/promises";
import path from "node:path";

import { expect, open, row, test } from "../support/fixtures.ts";

test("while the database is away pages say so, and then catch up by themselves", async ({ browser, site, workspace }) => {
  await workspace.queue("invoices", ["A-1"]);
  // Not the usual fixture, which takes the browser's report of a 503 for a fault.
  const context = await browser.newContext();
  const [name, value] = site.cookie.split(/=(.*)/);
  await context.addCookies([{ name, value, url: site.server.url }]);
  const [early, late] = [await context.newPage(), await context.newPage()];
  await open(early, workspace.url("/queues"));

  // Without this file the server cannot start its Postgres again.
  const cluster = path.join(site.server.folder, "data/postgres");
  const [version, aside] = [path.join(cluster, "PG_VERSION"), path.join(cluster, "aside")];
  const postmaster = parseInt(await readFile(path.join(cluster, "postmaster.pid"), "utf8"));
  await rename(version, aside);
  try {
    process.kill(postmaster, "SIGQUIT");
    await expect(early.getByRole("alert")).toContainText("cannot reach its database", { timeout: 20_000 });
    await expect(row(early, "invoices")).toBeVisible();
    expect((await late.goto(workspace.url("/queues")))?.status()).toBe(503);
    await expect(late.getByText("cannot reach its database")).toBeVisible();
  } finally {
    await rename(aside, version);
  }

  await expect(row(late, "invoices")).toBeVisible({ timeout: 30_000 });
  await workspace.queue("orders", []);
  await expect(row(early, "orders")).toBeVisible({ timeout: 20_000 });
  await expect(early.getByText("cannot reach its database")).toBeHidden();
  await context.close();
});

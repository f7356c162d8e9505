import { readFile } from "node:fs/promises";

import { answer, control, expect, fact, fill, open, row, test } from "../support/fixtures.ts";

test("a queue is created, filled, configured and deleted", async ({ workspace, admin: page }) => {
  await open(page, workspace.url("/queues"));
  await control(page, "Create queue").click();
  await answer(page, "Create", { Name: "invoices" });
  await control(page, "Add item").click();
  await fill(page.getByRole("dialog"), { Reference: "With half a deadline" });
  await page.getByLabel("Deadline").pressSequentially("0506");
  await answer(page, "Add");
  await expect(page.getByLabel("Deadline")).toBeFocused();
  await answer(page, "Add", { Data: "{amount: 1}", Reference: "A-1", Deadline: "2031-05-06T09:00" });
  await expect(page.getByRole("textbox", { name: "Data" })).toHaveAccessibleDescription(/not valid JSON/);
  await answer(page, "Add", { Data: '{"account": 12345678901234567890123}' });
  await expect(fact(page, "Ready")).toHaveText("1");

  await control(page, "A-1").click();
  await expect(row(page, "account")).toContainText("12345678901234567890123");
  await control(page, "Edit").click();
  await answer(page, "Save", { Priority: "3" });
  await expect(fact(page, "Priority")).toHaveText("High");
  expect((await workspace.api.get("/queues/invoices/items")).items[0].deadline).toBe("2031-05-06T00:00:00Z");
  await control(page, "Attach file").click();
  await page.getByRole("dialog").getByLabel("File").setInputFiles({ name: "scan 1.txt", mimeType: "text/plain", buffer: Buffer.from("scanned") });
  await answer(page, "Attach");
  const [download] = await Promise.all([page.waitForEvent("download"), control(page, "scan 1.txt").click()]);
  expect(await readFile(await download.path(), "utf8")).toBe("scanned");

  await control(page, "invoices").click();
  await control(page, "Settings").click();
  await control(page, "Edit settings").click();
  await answer(page, "Save", { Name: "bills", "Delay before a retry": "90 s" });
  await expect(page).toHaveURL(workspace.url("/queues/bills/settings"));
  await expect(fact(page, "Delay before a retry")).toHaveText("90 s");
  await control(page, "Delete queue").click();
  await expect(page.getByRole("dialog")).toContainText("1 unfinished item");
  await answer(page, "Delete");
  await expect(page.getByText("No queues")).toBeVisible();
});

test("a lock taken from a run shows in another browser, and disturbs no form there", async ({ workspace, admin: watcher, signIn }) => {
  const [item] = await workspace.queue("invoices", ["A-1"]);
  const run = await workspace.run("payer");
  await run.post("/queues/invoices/claim");
  const operator = await signIn(await workspace.member("operator"));
  await open(watcher, workspace.url("/queues/invoices"));
  await expect(row(watcher, "A-1")).toContainText("payer #");
  await control(watcher, "Add item").click();
  await fill(watcher.getByRole("dialog"), { Reference: "half typ" });

  await open(operator, workspace.url("/locks/items"));
  await control(operator, "Remove write lock").click();
  await expect(operator.getByRole("dialog")).toContainText(/held by run \d+ \(payer\).*becomes abandoned/s);
  await answer(operator, "Remove lock", { Reason: "It hangs" });
  await expect(watcher.locator("tbody")).toContainText("Abandoned");
  await watcher.keyboard.type("ed");
  await expect(watcher.getByRole("dialog").getByLabel("Reference")).toHaveValue("half typed");

  await expect(run.post(`/items/${item.id}/complete`, { attempt: 1 })).rejects.toThrow("stale_attempt");
  await control(operator, "Overview").click();
  await control(row(operator, "outcome is unknown"), "Example").click();
  await control(operator, "Retry").click();
  await expect(operator.getByRole("dialog")).toContainText(/is still running.*Too late/s);
  await answer(operator, "Retry");
  await expect(row(operator, "Retried")).toContainText("Sample operator");
  await open(watcher, workspace.url("/admin/audit-log"));
  await expect(row(watcher, "It hangs")).toContainText("Sample operator");
});

test("a named lock shows its holder and its waiter, and an operator can release it", async ({ workspace, signIn }) => {
  const [holder, waiter] = [await workspace.run("holder"), await workspace.run("waiter")];
  await holder.post("/locks/acquire", { name: "portal" });
  const waiting = waiter.post("/locks/acquire", { name: "portal", timeout_ms: 60_000 });
  const page = await signIn(await workspace.member("operator"));
  await control(page, "Locks").click();
  await expect(row(page, "portal")).toContainText(/holder #.*waiter #/s);
  await control(page, "Release").click();
  await expect(page.getByRole("dialog")).toContainText("(holder)");
  await answer(page, "Release");
  expect((await waiting).acquired).toBe(true);

  await expect(row(page, "portal")).not.toContainText("holder #");
  await control(page, "Take over").click();
  await answer(page, "Take lock");
  await expect(row(page, "portal")).toContainText("Sample operator");
  await control(page, "Release all").click();
  await answer(page, "Release all");
  await expect(page.getByText("No named locks are held")).toBeVisible();
});

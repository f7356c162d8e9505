import { readFile } from "node:fs/promises";

import type { Page } from "@playwright/test";

import { answer, control, expect, fact, fill, open, row, test } from "../support/fixtures.ts";

function references(page: Page) {
  return page.getByRole("table", { name: "Items" }).locator("a.strong");
}

async function fromMenu(page: Page, menu: string, entry: string): Promise<void> {
  await page.locator("summary", { hasText: menu }).click();
  await control(page.locator(".menu[open]"), entry).click();
}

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

test("filters, order and paging live in the address", async ({ workspace, admin: page }) => {
  await workspace.queue("invoices");
  const item = (number: number) => ({ reference: `A-${number}`, data: { city: number === 7 ? "Oslo" : "Rome" }, tags: number < 3 ? ["rush"] : [] });
  await workspace.api.post("/queues/invoices/items/bulk", { items: Array.from({ length: 52 }, (_, index) => item(index + 1)) });
  await open(page, workspace.url("/queues/invoices"));
  await control(page, "Next page").click();
  await expect(references(page)).toHaveText(["A-51", "A-52"]);

  const search = page.getByLabel("Search inside data");
  await search.fill("oslo");
  await search.press("Enter");
  await expect(references(page)).toHaveText(["A-7"]);
  await expect(search).toBeFocused();
  await page.goBack();
  await expect(references(page)).toHaveText(["A-51", "A-52"]);

  await control(page, "Filter and sort").click();
  await answer(page, "Apply", { "Any of these tags": "rush", Reference: "A-", Match: "prefix", "Created from": "2020-01-01T00:00" });
  await expect(references(page)).toHaveText(["A-1", "A-2"]);
  await open(page, page.url());
  await expect(references(page)).toHaveText(["A-1", "A-2"]);
  await control(page, "Failed").click();
  await expect(page.getByText("Nothing matches")).toBeVisible();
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

test("bulk actions count first, and act on a selection or on all that match", async ({ workspace, admin: page }) => {
  const items = await workspace.queue("invoices", ["A-1", "A-2", "A-3", "A-4"]);
  for (const { id } of items.slice(0, 3)) {
    await workspace.api.post(`/items/${id}/fail`, { kind: "business", message: "No such supplier" });
  }
  await open(page, workspace.url("/queues/invoices"));
  await page.getByLabel("Select A-1").check();
  await page.getByLabel("Select A-4").check();
  await fromMenu(page, "Bulk actions", "Retry");
  await answer(page, "Retry 2 items");
  await expect(page.getByRole("dialog", { name: "Done for 1 of 2 items" })).toBeVisible();
  await answer(page, "Close");

  await control(page, "Failed").click();
  await fromMenu(page, "Bulk actions", "Resolve");
  await answer(page, "Resolve 2 items", { Outcome: "processed" });
  await expect(fact(page, "Processed")).toHaveText("2");

  await control(page, "New").click();
  await fromMenu(page, "Bulk actions", "Lock");
  await answer(page, "Lock 2 items", { Lock: "read" });
  await expect(control(page, "Remove read lock")).toHaveCount(2);
  await fromMenu(page, "Bulk actions", "Unlock");
  await answer(page, "Unlock 2 items", { Lock: "read" });
  await expect(control(page, "Set read lock")).toHaveCount(2);
  await fromMenu(page, "Bulk actions", "Delete");
  await answer(page, "Delete 2 items");
  await control(page, "All").click();
  await expect(references(page)).toHaveText(["A-2", "A-3"]);
});

test("an import is previewed, and an export has what the filters match", async ({ workspace, admin: page }) => {
  await workspace.api.post("/queues", { name: "invoices", unique_references: true });
  await workspace.add("invoices", ["A-1"]);
  await open(page, workspace.url("/queues/invoices"));
  await control(page, "Import").click();
  const dialog = page.getByRole("dialog");
  const csv = "\uFEFFreference;Priority;Account\r\nA-1;high;1\r\nA-2;low;000123\r\nA-3;soon;3\r\n";
  await dialog.getByLabel("File", { exact: true }).setInputFiles({ name: "in.csv", mimeType: "text/csv", buffer: Buffer.from(csv) });
  await expect(dialog.getByRole("definition")).toHaveText(["1", "1", "1"]);
  await answer(page, "Import");
  await expect(dialog).toContainText("Row 4, column Priority");
  await answer(page, "Import", { "Skip the invalid rows": true });
  // Its preview has the same row.
  await expect(dialog).toBeHidden();
  await expect(row(page, "A-2")).toContainText("Account: 000123");

  await open(page, workspace.url("/queues/invoices?reference=A-2"));
  const [download] = await Promise.all([page.waitForEvent("download"), fromMenu(page, "Export", "CSV")]);
  const exported = await readFile(await download.path(), "utf8");
  expect(exported).toContain("000123");
  expect(exported).not.toContain("A-1");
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

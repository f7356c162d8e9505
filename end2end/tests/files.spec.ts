import { readFile } from "node:fs/promises";

import { answer, control, expect, fact, fill, open, row, test } from "../support/fixtures.ts";
import { SEARCH, fromMenu } from "./queues-support.ts";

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
  await expect(dialog).toContainText("Imported 1 item. Skipped 1 duplicate and 1 invalid row.");
  await expect(dialog.getByRole("table", { name: "Passed over" })).toContainText("Its reference is in use");
  await answer(page, "Close");
  await expect(dialog).toBeHidden();
  await expect(row(page, "A-2")).toContainText("Account: 000123");

  await open(page, workspace.url("/queues/invoices?reference=A-2&utm_source=mail"));
  const [download] = await Promise.all([page.waitForEvent("download"), fromMenu(page, "Export", "CSV")]);
  const exported = await readFile(await download.path(), "utf8");
  expect(exported).toContain("000123");
  expect(exported).not.toContain("A-1");

  await open(page, workspace.url("/queues/invoices"));
  const [workbook] = await Promise.all([page.waitForEvent("download"), fromMenu(page, "Export", "Excel")]);
  expect(workbook.suggestedFilename()).toBe("invoices.xlsx");
  await control(page, "Import").click();
  await dialog.getByLabel("File", { exact: true }).setInputFiles(await workbook.path());
  await expect(dialog.getByRole("definition")).toHaveText(["0", "2", "0"]);
});

test("an import cannot be cancelled once sent, and one whose answer was lost is not doubled", async ({ workspace, admin: page }) => {
  await workspace.queue("invoices");
  await open(page, workspace.url("/queues/invoices"));
  const dialog = page.getByRole("dialog");
  const choose = async () => {
    await control(page, "Import").click();
    await dialog.getByLabel("File", { exact: true }).setInputFiles({ name: "in.csv", mimeType: "text/csv", buffer: Buffer.from("Reference,Sum\nA-1,1\nA-2,2\n") });
    await expect(dialog.getByRole("definition")).toHaveText(["2", "0", "0"]);
  };
  await choose();
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route(/import\?mode=/, async (route) => {
    await released;
    expect((await route.fetch()).status()).toBe(200);
    await route.fulfill({ status: 408, body: "The proxy gave up." });
  });
  await answer(page, "Import");
  await expect(dialog.locator("button", { hasText: "Cancel" })).toBeDisabled();
  await page.keyboard.press("Escape");
  await page.keyboard.press("Escape");
  await expect(dialog).toBeVisible();
  release();
  await expect(dialog).toContainText("The server did not answer");
  await page.unrouteAll();

  await open(page, workspace.url("/queues/invoices"));
  await choose();
  await answer(page, "Import");
  await expect(page.getByText("Imported 2 items.")).toBeVisible();
  expect((await workspace.api.get("/queues/invoices")).counts.new).toBe(2);

  // Once it was answered, the same file again is a new import, which is asked about.
  await choose();
  await expect(dialog).toContainText("This file was imported before");
  await answer(page, "Import");
  await expect(dialog).toContainText("which added 2 items. Robots may do its rows a second time.");
  expect((await workspace.api.get("/queues/invoices")).counts.new).toBe(2);
  await answer(page, "Import");
  await expect(fact(page, "Ready")).toHaveText("4");
});

test("columns are mapped in the preview, and a colleague finds them mapped", async ({ workspace, admin: page, signIn }) => {
  const schema = { properties: { Net: { type: "number" } } };
  await workspace.api.post("/queues", { name: "invoices", unique_references: true, schema });
  const choose = async (who: typeof page, csv: string) => {
    await open(who, workspace.url("/queues/invoices"));
    await control(who, "Import").click();
    await who.getByLabel("File", { exact: true }).setInputFiles({ name: "in.csv", mimeType: "text/csv", buffer: Buffer.from(csv) });
    return who.getByRole("dialog");
  };
  const dialog = await choose(page, "Sample orders\nOrder;Net\nB-7;20,50\nB-8;9\nTotal;29,50\n");
  await expect(dialog).toContainText("set “Reference column” to the column that identifies a row");
  await fill(dialog, { "Reference column": "Order", "Totals and notes": "Skip" });
  await expect(dialog.getByRole("definition")).toHaveText(["2", "0", "0", "2"]);
  await expect(dialog.getByRole("table", { name: "Passed over" })).toContainText(/1.*above the header.*5.*totals/s);
  await expect(dialog.getByRole("table", { name: "Columns" })).toContainText(/Order.*Reference.*Text.*Net.*Number/s);
  await answer(page, "Import");
  await answer(page, "Close");
  await expect(row(page, "B-7").first()).toContainText("Net: 20.5");

  const colleague = await signIn(await workspace.member("operator"));
  const theirs = await choose(colleague, "Order;Net\nB-8;9\nB-9;4\n");
  await expect(theirs.getByRole("definition")).toHaveText(["1", "1", "0"]);
  await workspace.api.patch("/queues/invoices", { name: "orders" });
  await theirs.getByLabel("File", { exact: true }).setInputFiles({ name: "other.csv", mimeType: "text/csv", buffer: Buffer.from("Id;Net\nB-9;4\n") });
  await expect(theirs).toContainText("This file has no column “Order”, which was chosen for Reference.");
  await expect(theirs.getByRole("definition")).toHaveText(["0", "0", "1"]);
});

test("a search and an export say that some items are under a key that the viewer lacks", async ({ workspace, signIn }) => {
  await workspace.api.post("/vault", { name: "key", kind: "aes" });
  await workspace.api.post("/queues", { name: "invoices", encryption_key: "key" });
  await workspace.api.post("/queues/invoices/items", { reference: "A-1", data: "sample" });
  await workspace.api.patch("/queues/invoices", { encryption_key: null });
  const page = await signIn(await workspace.member("operator"));
  await open(page, workspace.url("/queues/invoices"));
  await page.getByLabel(SEARCH).fill("sample");
  await page.keyboard.press("Enter");
  await expect(page.getByText("In 1 item, encrypted under a key that you were not granted")).toBeVisible();
  await open(page, workspace.url("/queues/invoices"));
  await fromMenu(page, "Export", "CSV");
  await expect(page.getByText("Ask an admin to grant it.")).toBeVisible();
});

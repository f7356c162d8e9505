import type { Page } from "@playwright/test";

import { answer, control, expect, expectAccessible, fact, fill, open, row, test } from "../support/fixtures.ts";

/** The dialog says what has changed, and cannot be sent again. */
async function expectOutdated(page: Page, button: string, news: string | RegExp): Promise<void> {
  await answer(page, button);
  const dialog = page.getByRole("dialog");
  await expect(dialog.getByRole("alert").filter({ hasText: "Nothing was changed" })).toContainText(news);
  await expect(control(dialog, button)).toBeDisabled();
  await answer(page, "Cancel");
}

for (const keep of [false, true]) {
  test(`a write lock is not ${keep ? "taken" : "removed"} after its robot has finished`, async ({ workspace, admin: page }) => {
    const [item] = await workspace.queue("invoices", ["A-1"]);
    const run = await workspace.run("payer");
    await run.post("/queues/invoices/claim");
    await open(page, workspace.url(`/items/${item.id}`));
    await control(page, "Remove write lock").click();
    await fill(page.getByRole("dialog"), { "Take the lock myself, so that it stays locked": keep });
    await run.post(`/items/${item.id}/complete`, { attempt: 1 });
    await expectOutdated(page, "Remove lock", "was in progress, and is now processed");
    expect((await workspace.api.get(`/items/${item.id}`)).write_lock).toBeNull();
  });
}

test("an item that a robot has offers only what can work, and a read lock says that the attempt goes on", async ({ workspace, admin: page }) => {
  const [item] = await workspace.queue("invoices", ["A-1"]);
  const run = await workspace.run("payer");
  await open(page, workspace.url(`/items/${item.id}`));
  await expect(control(page, "Edit")).toBeVisible();
  await control(page, "Set read lock").click();
  await run.post("/queues/invoices/claim");
  await expectOutdated(page, "Set lock", "was new, and is now in progress");

  await expect(page.getByText(/cannot change or delete it while run \d+ \(payer\)/)).toBeVisible();
  for (const name of ["Edit", "Delete", "Attach file"]) {
    await expect(control(page, name)).toHaveCount(0);
  }
  await control(page, "Set read lock").click();
  await expect(page.getByRole("dialog")).toContainText("does not stop the attempt");
  await answer(page, "Set lock", { Until: "2031-05-06T09:00" });
  await expect(page.getByRole("table", { name: "Locks" })).toContainText("6 May 2031");
  await control(page, "Remove read lock").click();
  await expect(page.getByRole("dialog").getByRole("checkbox")).toHaveCount(0);
  await answer(page, "Remove lock");
  await expect(control(page, "Set read lock")).toBeVisible();
});

test("a retry says how many attempts are left, and waits for a result that has come meanwhile to be read", async ({ workspace, admin: page }) => {
  await workspace.api.post("/queues", { name: "invoices", max_attempts: 3 });
  const [item] = await workspace.add("invoices", ["A-1"]);
  const run = await workspace.run("payer");
  await run.post("/queues/invoices/claim");
  await workspace.api.call("DELETE", `/items/${item.id}/locks/write?force=true`);
  await open(page, workspace.url(`/items/${item.id}`));
  await control(page, "Retry").click();
  await expect(page.getByRole("dialog")).toContainText("with 2 attempts left");
  await expect(run.post(`/items/${item.id}/complete`, { attempt: 1 })).rejects.toThrow("stale_attempt");
  await expectOutdated(page, "Retry", "reported it as completed");

  await expect(row(page.getByRole("table", { name: "Attempts" }), "Late result")).toBeVisible();
  await control(page, "Retry").click();
  await answer(page, "Retry");
  await expect(row(page, "Retried")).toBeVisible();
  await expect(fact(page, "Attempts used")).toHaveText("1 of 3");
});

test("deleting acts only on the item that was seen, and frees a done item's reference only if asked", async ({ workspace, admin: page }) => {
  await workspace.api.post("/queues", { name: "invoices", unique_references: true });
  const [kept, freed] = await workspace.add("invoices", ["A-1", "A-2"]);
  await open(page, workspace.url(`/items/${kept.id}`));
  await control(page, "Delete").click();
  await expect(page.getByRole("dialog")).toContainText("can then be added again");
  for (const { id } of [kept, freed]) {
    await workspace.api.post(`/items/${id}/complete`);
  }
  await expectOutdated(page, "Delete", "is processed");

  for (const item of [kept, freed]) {
    await open(page, workspace.url(`/items/${item.id}`));
    await control(page, "Delete").click();
    await expect(page.getByRole("dialog")).toContainText("stays taken");
    await answer(page, "Delete", { "Free the reference": item === freed });
    await expect(page).toHaveURL(workspace.url("/queues/invoices"));
  }
  await expect(workspace.add("invoices", ["A-1"])).rejects.toThrow("duplicate_reference");
  await workspace.add("invoices", ["A-2"]);

  await control(page, "Settings").click();
  await control(page, "Delete queue").click();
  await expect(page.getByRole("dialog")).toContainText("The references that it keeps of 1 deleted item are forgotten.");
  await answer(page, "Cancel");
  await control(page, "Free a reference").click();
  await answer(page, "Free", { Reference: " A-1 " });
  await expect(page.getByRole("dialog")).toContainText("is not taken");
  await answer(page, "Free", { Reference: "A-2" });
  await expect(page.getByRole("dialog")).toContainText("still has the reference");
  await answer(page, "Free", { Reference: "A-1" });
  await expect(page.getByText("Freed the reference “A-1”.")).toBeVisible();
  await workspace.add("invoices", ["A-1"]);
});

test("two people's edits are merged, and the history shows what each changed", async ({ workspace, admin: page, signIn }) => {
  await workspace.queue("invoices");
  const item = await workspace.api.post("/queues/invoices/items", { data: { customer: "Ajax", amount: 120 } });
  const other = await signIn(await workspace.member("operator"));
  for (const one of [page, other]) {
    await open(one, workspace.url(`/items/${item.id}`));
    await control(one, "Edit").click();
  }
  await answer(other, "Save", { Data: '{"customer": "Acme", "amount": 120}' });
  await expect(other.locator(".difference")).toHaveText('customer"Ajax"→"Acme"');
  await answer(page, "Save", { Priority: "3" });
  await expect(page.getByRole("dialog")).toContainText(`Sample operator (operator-${workspace.name}) changed this`);
  await answer(page, "Merge");
  await answer(page, "Save");
  await expect(fact(page, "Priority")).toHaveText("High");
  await expect(row(page.getByRole("table", { name: "Data" }), "customer")).toContainText("Acme");
  await open(page, page.url());
  await expectAccessible(page);
});

test("a file that was replaced meanwhile is not removed", async ({ workspace, admin: page }) => {
  const [item] = await workspace.queue("invoices", ["A-1"]);
  await workspace.api.call("PUT", `/items/${item.id}/files/scan`, "old");
  await open(page, workspace.url(`/items/${item.id}`));
  await control(page, "Remove file").click();
  await workspace.api.call("PUT", `/items/${item.id}/files/scan`, "new");
  await expectOutdated(page, "Remove", "has changed since you saw it");
  await expect(row(page, "File attached")).toHaveCount(2);
  await control(page, "Remove file").click();
  await answer(page, "Remove");
  await expect(page.getByText("No files")).toBeVisible();
});

test("Add item refuses a blank item and follows a rename, and Escape drops no typing", async ({ workspace, admin: page }) => {
  await workspace.queue("invoices");
  await open(page, workspace.url("/queues/invoices"));
  await control(page, "Add item").click();
  await answer(page, "Add", { Tags: "eu" });
  await expect(page.getByRole("textbox", { name: "Data" })).toHaveAccessibleDescription(/The item is empty/);
  await page.keyboard.press("Escape");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog").getByLabel("Tags")).toHaveValue("eu");
  await page.getByRole("dialog").getByLabel("Tags").clear();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toBeHidden();

  await control(page, "Add item").click();
  await workspace.api.patch("/queues/invoices", { name: "old" });
  await workspace.queue("invoices");
  await answer(page, "Add", { Reference: "A-1" });
  await expect(page).toHaveURL(workspace.url("/queues/old"));
  await expect(row(page, "A-1")).toBeVisible();
  expect((await workspace.api.get("/queues/invoices/items")).items).toEqual([]);
});

test("without the key, one sees only the kind of an encrypted item's error", async ({ workspace, admin, signIn }) => {
  await workspace.api.post("/vault", { name: "key", kind: "aes" });
  await workspace.api.post("/queues", { name: "invoices", encryption_key: "key" });
  const [item] = await workspace.add("invoices", ["A-1"]);
  await workspace.api.post(`/items/${item.id}/fail`, { kind: "business", message: "No account DE00" });
  await open(admin, workspace.url(`/items/${item.id}`));
  await expect(admin.getByRole("alert").filter({ hasText: "Business error: No account DE00" })).toBeVisible();
  const viewer = await signIn(await workspace.member("viewer"));
  for (const address of ["", "/queues/invoices", `/items/${item.id}`]) {
    await open(viewer, workspace.url(address));
    await expect(viewer.getByText("Business error. Its message is encrypted.")).toBeVisible();
    expect(await viewer.content()).not.toContain("DE00");
  }
});

test("a long list of attempts says that it is cut", async ({ workspace, admin: page }) => {
  const [item] = await workspace.queue("invoices", ["A-1"]);
  const run = await workspace.run("payer");
  for (let attempt = 1; attempt <= 101; attempt++) {
    await run.post("/queues/invoices/claim");
    await run.post(`/items/${item.id}/postpone`, { attempt, until: "2001-02-03T12:00:00Z" });
  }
  await open(page, workspace.url(`/items/${item.id}`));
  await expect(page.getByText("Only the latest 100 are shown")).toBeVisible();
  await expect(row(page, "Postponed").first()).toContainText("3 Feb 2001");
});

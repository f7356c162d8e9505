import { answer, control, expect, fact, fill, open, row, test } from "../support/fixtures.ts";

const ATTEMPTS = "Attempts for each item";
const RETENTION = "Keep processed items for";

test("a new queue takes its attempts, and raising them is offered to waiting items", async ({ workspace, admin: page }) => {
  await open(page, workspace.url("/queues"));
  await control(page, "Create queue").click();
  await answer(page, "Create", { Name: "invoices", [ATTEMPTS]: "2", "Unique references": true });
  await control(page, "Settings").click();
  await expect(fact(page, "Unique references")).toHaveText("Yes");
  const [item] = await workspace.add("invoices", ["A-1"]);
  expect(item.max_attempts).toBe(2);
  await expect(fact(page, "Ready")).toHaveText("1");

  await control(page, "Edit settings").click();
  const offer = "Give waiting items these attempts too";
  await expect(page.getByLabel(offer)).toHaveCount(0);
  await answer(page, "Save", { [ATTEMPTS]: "5", [offer]: true });
  await expect(fact(page, ATTEMPTS)).toHaveText("5");
  expect((await workspace.api.get(`/items/${item.id}`)).max_attempts).toBe(5);
});

test("a shorter retention shows what it deletes before it does, and asks again if that grows", async ({ workspace, admin: page }) => {
  const [late, ...early] = await workspace.queue("invoices", ["A-1", "A-2", "A-3"]);
  for (const { id } of early) {
    await workspace.api.post(`/items/${id}/complete`);
  }
  await open(page, workspace.url("/queues/invoices/settings"));
  await control(page, "Edit settings").click();
  const dialog = page.getByRole("dialog");
  await fill(dialog, { [RETENTION]: "1 m" });
  await expect(dialog).toContainText("1 minute");
  await answer(page, "Save", { [RETENTION]: "1 ms" });
  await expect(dialog).toContainText("deletes 2 items at once");
  await workspace.api.post(`/items/${late.id}/complete`);
  await answer(page, "Save");
  await expect(dialog).toContainText("deletes 3 items at once");
  expect((await workspace.api.get("/queues/invoices")).retention_ms).toBeNull();
  await answer(page, "Save");
  await expect(fact(page, RETENTION)).toHaveText("1 ms");
});

test("a pause says what goes on and conflicts with no form, and an edit can be merged", async ({ workspace, admin: page, signIn }) => {
  await workspace.queue("invoices");
  const developer = await signIn(await workspace.member("developer"));
  for (const one of [page, developer]) {
    await open(one, workspace.url("/queues/invoices/settings"));
  }
  await control(page, "Edit settings").click();
  await control(developer, "Pause").click();
  await expect(developer.getByText(/Items can still be added, and running robots are not stopped/)).toBeVisible();
  await answer(page, "Save", { Description: "Sample invoices" });
  await expect(fact(developer, "Description")).toHaveText("Sample invoices");
  await expect(page.getByRole("dialog")).toBeHidden();

  await control(page, "Edit settings").click();
  await control(developer, "Edit settings").click();
  await answer(developer, "Save", { [ATTEMPTS]: "3" });
  await control(developer, "Resume").click();
  await answer(page, "Save", { Description: "Sample bills" });
  await expect(page.getByRole("dialog")).toContainText("Sample developer");
  await expect(row(page.getByRole("dialog"), ATTEMPTS)).toContainText("3");
  await answer(page, "Merge");
  await answer(page, "Save");
  await expect(fact(developer, "Description")).toHaveText("Sample bills");
  await expect(fact(developer, ATTEMPTS)).toHaveText("3");
});

test("deleting a queue names all that goes with it, and asks again about what is new", async ({ workspace, admin: page }) => {
  await workspace.queue("invoices", ["A-1"]);
  await workspace.publish("payer");
  await workspace.api.post("/host-groups", { name: "office" });
  const launch = { queue: "invoices", robot: "payer", host_group: "office" };
  const schedule = await workspace.api.post("/schedules", { ...launch, name: "Nightly", cron: "0 2 * * *" });
  await (await workspace.run("by hand")).post("/queues/invoices/claim");
  await open(page, workspace.url("/queues/invoices/settings"));
  await control(page, "Delete queue").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText(/“by hand” \(run \d+\) is in the middle of 1 item.*“Nightly” loses its queue, and is disabled/s);

  const condition = await workspace.api.post("/launch-conditions", { ...launch, name: "Latecomer" });
  await answer(page, "Delete");
  await expect(dialog).toContainText("New: The launch condition “Latecomer”");
  await workspace.api.get(`/launch-conditions/${condition.id}`);
  await answer(page, "Delete");
  await expect(page.getByText("No queues")).toBeVisible();
  expect((await workspace.api.get(`/schedules/${schedule.id}`)).enabled).toBe(false);
});

test("deleting a queue asks again when it has grown", async ({ workspace, admin: page }) => {
  await workspace.queue("invoices", ["A-1"]);
  await open(page, workspace.url("/queues/invoices/settings"));
  await control(page, "Delete queue").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("This deletes 1 item for good");
  await workspace.add("invoices", ["A-2"]);
  await answer(page, "Delete");
  await expect(dialog).toContainText("This deletes 2 items for good");
  await answer(page, "Delete");
  await expect(page.getByText("No queues")).toBeVisible();
});

test("an open form and its page follow a renamed queue, and not its name", async ({ workspace, admin: page }) => {
  await workspace.queue("invoices");
  await page.setViewportSize({ width: 1280, height: 850 });
  await open(page, workspace.url("/queues/invoices/settings"));
  await control(page, "Edit settings").click();
  await fill(page.getByRole("dialog"), { Description: "Sample invoices" });
  await workspace.api.call("PATCH", "/queues/invoices", { name: "old" });
  await workspace.api.post("/queues", { name: "invoices", unique_references: true });
  await answer(page, "Save");
  await expect(control(page, "Save over it")).toBeInViewport({ ratio: 1 });
  await answer(page, "Merge");
  await answer(page, "Save");
  await expect(page).toHaveURL(workspace.url("/queues/old/settings"));
  await expect(fact(page, "Description")).toHaveText("Sample invoices");
  expect(await workspace.api.get("/queues/invoices")).toMatchObject({ unique_references: true, description: "" });

  await workspace.api.patch("/queues/old", { name: "older" });
  await expect(page).toHaveURL(workspace.url("/queues/older/settings"));
  await control(page, "Delete queue").click();
  await workspace.api.patch("/queues/older", { name: "oldest" });
  await expect(page.locator("h1")).toHaveText("oldest");
  await answer(page, "Delete");
  await expect(row(page, "invoices")).toBeVisible();
  await expect(page).toHaveURL(workspace.url("/queues"));
  expect((await workspace.api.get("/queues")).items).toMatchObject([{ name: "invoices" }]);
});

test("leaving a queue with text in its search box harms nothing, and a rename keeps the ticks", async ({ workspace, admin: page }) => {
  await workspace.queue("invoices");
  await workspace.add("invoices", ["A-1"]);
  await open(page, workspace.url("/queues"));
  await control(page, "invoices").click();
  await page.getByRole("searchbox").pressSequentially("A");
  await page.goBack();
  await expect(page.locator("h1")).toHaveText("Resource queues");
  await control(page, "invoices").click();
  await page.getByRole("searchbox").pressSequentially("A");
  await workspace.api.patch("/queues/invoices", { name: "old" });
  await expect(page).toHaveURL(workspace.url("/queues/old"));

  const tick = row(page, "A-1").getByRole("checkbox");
  await tick.check();
  await workspace.api.patch("/queues/old", { name: "older" });
  await expect(page.locator("h1")).toHaveText("older");
  await expect(tick).toBeChecked();
  await tick.uncheck();
  await expect(page).toHaveURL(workspace.url("/queues/older"));
});

test("turning encryption off warns first, if the queue has items", async ({ workspace, admin: page }) => {
  await workspace.api.post("/vault", { name: "key", kind: "aes" });
  await workspace.api.post("/queues", { name: "invoices", encryption_key: "key" });
  await workspace.add("invoices", ["A-1"]);
  await open(page, workspace.url("/queues/invoices/settings"));
  await control(page, "Encryption").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("combobox").selectOption("");
  await answer(page, "Save");
  await expect(dialog).toContainText("cannot be turned on again while the queue has items");
  expect((await workspace.api.get("/queues/invoices")).encryption_key).toBe("key");
  await answer(page, "Save");
  await expect(dialog).toBeHidden();
  expect((await workspace.api.get("/queues/invoices")).encryption_key).toBeNull();
});

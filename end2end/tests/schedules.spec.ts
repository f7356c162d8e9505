import { answer, control, expect, expectAccessible, fact, fill, open, row, test } from "../support/fixtures.ts";
import type { Json, Workspace } from "../support/workspace.ts";

const LIST = "/launch-conditions/schedules";

test.beforeEach(async ({ workspace }) => {
  await workspace.publish("payer");
  await workspace.api.post("/host-groups", { name: "office" });
});

function schedule(workspace: Workspace, name: string, cron: string): Promise<Json> {
  return workspace.api.post("/schedules", { name, cron, robot: "payer", host_group: "office" });
}

test("a schedule is shown in words, with its times in its own zone", async ({ workspace, admin: page }) => {
  await open(page, workspace.url("/launch-conditions"));
  await control(page, "Schedules").click();
  await control(page, "Create schedule").click();
  await fill(page, { Name: "Mondays", "Cron expression": "0 30 7 ? 1 2 2150", "Time zone": "europe/berlin" });
  await expect(fact(page, "In words")).toHaveText("At 07:30, on Monday, in January, in year 2150");
  await expect(fact(page, "Next times")).toContainText("Mon 5 Jan 2150, 07:30 CET");
  await control(page, "Select").click();
  await answer(page, "Select");
  await workspace.api.patch("/host-groups/office", { name: "annex" });
  await workspace.api.post("/host-groups", { name: "office" });
  await control(page, "Create").click();
  await expect(row(page, "Mondays")).toContainText("annex");
  await expect(row(page, "Mondays")).toContainText(/At 07:30, on Monday.*Europe\/Berlin.*Mon 5 Jan 2150, 07:30 CET/s);

  await control(page, "Mondays").click();
  await control(page, "Edit").click();
  await fill(page, { "Cron expression": "at dawn" });
  await expect(fact(page, "In words")).toContainText("It has five fields");
  await control(page, "Save").click();
  await expect(page.getByLabel("Cron expression")).toHaveAttribute("aria-invalid", "true");
  await control(page, "Back").click();
  await control(page, "Disable").click();
  await expect(row(page, "Mondays")).toContainText("Disabled");

  // Only version 0.1.0 could store this.
  const { id } = await schedule(workspace, "Pasted", "0 0 9 ? * 2-6");
  await workspace.server.sql(`UPDATE schedules SET dialect = 'unix' WHERE id = ${id}`);
  await open(page, workspace.url(LIST));
  await expect(row(page, "Check its days")).toContainText("Pasted");
  await open(page, workspace.url(`${LIST}/${id}/edit`));
  const warning = page.getByText("UiPath it means “At 09:00, on Monday to Friday”");
  await expect(warning).toBeVisible();
  await expect(fact(page, "In words")).toContainText(/on Tuesday.*Saturday/);
  await fill(page, { "Cron expression": "0 0 9 ? * MON-FRI" });
  await expect(fact(page, "In words")).toHaveText("At 09:00, on Monday to Friday");
  await expect(warning).toBeHidden();
});

for (const action of ["Disable", "Delete"]) {
  test(`${action} names the waiting run, and cancels it`, async ({ workspace, admin: page }) => {
    await schedule(workspace, "Often", "* * * * * *");
    const runs = async () => (await workspace.api.get("/runs")).items;
    await expect.poll(runs).toHaveLength(1);
    const [{ id }] = await runs();
    await open(page, workspace.url(LIST));
    await control(row(page, "Often"), action).click();
    const dialog = page.getByRole("dialog");
    await expect(dialog).toContainText(`Run ${id} is waiting to start, and will be cancelled.`);
    await expectAccessible(page);
    await answer(page, action);
    await expect.poll(runs).toMatchObject([{ state: "stopped" }]);
  });
}

test("a schedule's form outlives a switch, and merges an edit", async ({ workspace, admin: page }) => {
  const { id } = await schedule(workspace, "Yearly", "0 9 1 1 *");
  await open(page, workspace.url(`${LIST}/${id}/edit`));
  await fill(page, { Name: "Mine" });
  await workspace.api.call("PATCH", `/schedules/${id}`, { enabled: false });
  await workspace.queue("newer");
  await workspace.api.patch("/host-groups/office", { name: "annex" });
  await workspace.api.call("PATCH", `/schedules/${id}`, { cron: "0 10 1 1 *", queue: "newer" });
  await control(page, "Save").click();
  await expect(page.getByRole("table", { name: "Their changes" }).getByRole("cell")).toHaveText(["Cron expression", "0 9 1 1 *", "0 10 1 1 *", "No change", "Resource queue", "Empty", "newer", "No change"]);
  await control(page, "Merge").click();
  await expect(page.getByLabel("Resource queue", { exact: true }).locator(":checked")).toHaveText("newer");
  await expect(page.getByLabel("Hosts to launch").locator(":checked")).toHaveText("annex");
  await control(page, "Save").click();
  await expect(page.getByRole("heading", { name: "Mine" })).toBeVisible();
  expect(await workspace.api.get(`/schedules/${id}`)).toMatchObject({ cron: "0 10 1 1 *", enabled: false, queue: "newer", host_group: "annex" });
});

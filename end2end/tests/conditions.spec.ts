import { answer, control, expect, expectAccessible, fact, fill, open, row, test } from "../support/fixtures.ts";
import type { Json, Workspace } from "../support/workspace.ts";

const FIRST = "Number of items for the first launch";
const MAX = "Number of robot instances";
const STEP = "Number of items for additional launches";
const INPUTS = "Edit robot input parameters";

test.beforeEach(async ({ workspace }) => {
  await workspace.queue("invoices");
  await workspace.publish("payer");
  await workspace.api.post("/host-groups", { name: "office" });
});

function condition(workspace: Workspace, name: string, more: Json = {}): Promise<Json> {
  return workspace.api.post("/launch-conditions", { name, queue: "invoices", robot: "payer", host_group: "office", ...more });
}

test("the table shows its columns, and remembers which are hidden", async ({ workspace, admin: page }) => {
  await condition(workspace, "Pay");
  await open(page, workspace.url("/launch-conditions"));
  const headings = page.getByRole("columnheader");
  await expect(headings).toHaveText(["Launch condition", "Resource queue", "Robot", "Hosts to launch", "Author", "State", "Actions"]);
  await expect(row(page, "Pay").getByRole("cell")).toContainText(["Pay", "invoices", "payer1.0.0", "office", "Sample Admin", "0 ready"]);
  await expect(row(page, "Pay").getByRole("img", { name: "Needs no GUI" })).toBeVisible();

  await page.getByText("Columns").click();
  await expect(page.getByRole("checkbox", { name: "Launch condition" })).toBeDisabled();
  await page.getByRole("checkbox", { name: "Author" }).uncheck();
  await open(page, page.url());
  await expect(headings).toHaveText(["Launch condition", "Resource queue", "Robot", "Hosts to launch", "State", "Actions"]);
  await expect(row(page, "Pay").getByText("Sample Admin")).toBeHidden();
  await control(page, "invoices").click();
  await expect(page.getByRole("heading", { name: "invoices" })).toBeVisible();
});

test("conditions are switched singly or all at once, and deleted after a question", async ({ workspace, admin: page }) => {
  await Promise.all(["Morning", "Noon"].map((name) => condition(workspace, name)));
  await open(page, workspace.url("/launch-conditions"));
  const dialog = page.getByRole("dialog");
  await control(row(page, "Morning"), "Disable").click();
  await expect(control(row(page, "Morning"), "Enable")).toBeVisible();
  await expect(control(page, "Enable all")).toBeHidden();

  await control(page, "Disable all").click();
  await expect(dialog).toContainText("Noon");
  await expect(dialog).not.toContainText("Morning");
  await answer(page, "Disable all");
  await control(page, "Enable all").click();
  await expect(dialog).toContainText("“Morning”, “Noon”");
  await answer(page, "Enable all");
  await expect(control(page, "Disable")).toHaveCount(2);

  // By keyboard, which gets its place back when it declines.
  const remove = control(row(page, "Noon"), "Delete");
  await remove.press("Enter");
  await expectAccessible(page);
  await page.keyboard.press("Escape");
  await expect(remove).toBeFocused();
  await remove.press("Enter");
  await answer(page, "Delete");
  await expect(row(page, "Noon")).toBeHidden();
  await expect(row(page, "Morning")).toBeVisible();
});

test("the robot field offers what fits the robot that is chosen", async ({ workspace, admin: page }) => {
  const manifest = 'gui = true\n[inputs.limit]\ntype = "number"\n';
  await workspace.publish("clicker", { manifest });
  await workspace.publish("clicker", { manifest, version: "2.0.0" });
  await open(page, workspace.url("/launch-conditions/new?queue=invoices"));
  const field = page.getByRole("group", { name: "Robot", exact: true });
  const dialog = page.getByRole("dialog", { name: "Select robot" });
  await expect(field.getByRole("button")).toHaveText(["Select"]);

  await control(field, "Select").click();
  await control(row(dialog, "payer"), "Select").click();
  await expect(field).toContainText("payer1.0.0");
  await expect(control(field, INPUTS)).toBeHidden();
  await control(field, "Remove robot").click();
  await expect(field.getByRole("button")).toHaveText(["Select"]);

  await control(field, "Select").click();
  await control(row(dialog, "payer"), "Select").click();
  await control(field, "Choose").click();
  await control(row(dialog, "clicker"), "Versions").click();
  await expect(row(dialog, "payer")).toBeHidden();
  await control(row(dialog, "1.0.0"), "Select").click();
  await expect(field.getByRole("img", { name: "Needs a GUI" })).toBeVisible();

  await fill(page, { Name: "Click" });
  await control(page, "Create").click();
  await expect(field).toContainText("needs a value for its input “limit”");
  await control(field, INPUTS).click();
  await answer(page, "Apply", { limit: "many" });
  await expect(page.getByLabel("limit")).toHaveAccessibleDescription(/must be a number/);
  await answer(page, "Apply", { limit: "250" });
  await control(page, "Create").click();

  await control(page, "Click").click();
  await expect(fact(page, "Input parameters")).toHaveText("limit250");
  for (const name of ["Select", "Choose", "Remove robot", INPUTS]) {
    await expect(control(page, name)).toBeHidden();
  }
  expect((await workspace.api.get("/launch-conditions")).items[0]).toMatchObject({ version: "1.0.0", inputs: { limit: 250 } });
});

test("errors stand beside their fields, and the chart follows the numbers", async ({ workspace, admin: page }) => {
  await condition(workspace, "Taken");
  await open(page, workspace.url("/launch-conditions/new"));
  await expect(page.getByLabel(STEP)).toBeDisabled();
  await fill(page, { [FIRST]: "10", [MAX]: "6", [STEP]: "100" });
  await expect(page.getByText("1 robot at 10 items, rising to 6 robots at 510 items.")).toBeVisible();
  await expect(page.getByRole("img", { name: "Robots against backlog: at most 6" })).toBeVisible();
  await fill(page, { [MAX]: "1" });
  await expect(page.getByLabel(STEP)).toHaveValue("0");
  await fill(page, { [MAX]: "-1" });
  await expect(page.getByLabel(STEP)).toHaveValue("100");

  await fill(page, { Name: "x".repeat(61), [FIRST]: "0" });
  await control(page, "Create").click();
  await expect(page.getByLabel("Name")).toHaveAccessibleDescription(/at most 60/);
  await expect(page.getByLabel("Resource queue", { exact: true })).toHaveAccessibleDescription(/required/);
  await expect(page.getByLabel(FIRST)).toHaveAccessibleDescription(/at least 1/);

  await fill(page, { Name: "taken", "Resource queue": "invoices", [FIRST]: "3" });
  await control(page, "Select").click();
  await answer(page, "Select");
  await control(page, "Create").click();
  await expect(page.getByLabel("Name")).toHaveAccessibleDescription(/already named/);
  await expect(page.getByLabel(FIRST)).toHaveValue("3");

  await control(page, "Cancel").click();
  await answer(page, "Discard");
  await expect(page.getByRole("row")).toHaveCount(2);
});

test("Save and Cancel return to read mode, and a stale save is refused", async ({ workspace, admin: page }) => {
  const { id } = await condition(workspace, "Pay", { tags: ["north, east"] });
  await open(page, workspace.url(`/launch-conditions/${id}`));
  await control(page, "Edit").click();
  await fill(page, { [FIRST]: "5" });
  await control(page, "Cancel").click();
  await answer(page, "Keep editing");
  await control(page, "Save").click();
  await expect(fact(page, FIRST)).toHaveText("5");
  expect((await workspace.api.get(`/launch-conditions/${id}`)).tags).toEqual(["north, east"]);

  await control(page, "Edit").click();
  await fill(page, { [FIRST]: "7" });
  await workspace.api.call("PATCH", `/launch-conditions/${id}`, { first_launch: 6 });
  await control(page, "Save").click();
  await expect(page.getByRole("alert")).toContainText("Someone else changed this");
  await expect(page.getByLabel(FIRST)).toHaveValue("7");
  await control(page, "Cancel").click();
  await answer(page, "Discard");
  await expect(fact(page, FIRST)).toHaveText("6");
});

test("Back leaves without saving, to where the card was opened from", async ({ workspace, admin: page }) => {
  await condition(workspace, "Pay");
  const account = await workspace.agent("office", "clerk");
  for (const origin of ["/launch-conditions", "/queues/invoices/launch-conditions", `/hosts/accounts/${account.id}`]) {
    await open(page, workspace.url(origin));
    await control(page, "Pay").click();
    await control(page, "Edit").click();
    await fill(page, { Name: "Not saved" });
    await control(page, "Back").click();
    await expect(page).toHaveURL(workspace.url(origin));
    await expect(control(page, "Pay")).toBeVisible();
  }
});

test("a schedule shows its next times in the viewer's zone", async ({ workspace, admin: page }) => {
  await open(page, workspace.url("/launch-conditions"));
  await control(page, "Schedules").click();
  await control(page, "Create schedule").click();
  await fill(page, { Name: "New year", "Cron expression": "30 7 1 1 *", "Time zone": "UTC" });
  await expect(fact(page, "Next times")).toContainText("16:30:00");
  await control(page, "Select").click();
  await answer(page, "Select");
  await control(page, "Create").click();
  await expect(row(page, "New year")).toContainText("16:30:00");

  await control(page, "New year").click();
  await control(page, "Edit").click();
  await fill(page, { "Cron expression": "at dawn" });
  await control(page, "Save").click();
  await expect(page.getByLabel("Cron expression")).toHaveAttribute("aria-invalid", "true");
  await control(page, "Back").click();
  await control(page, "Disable").click();
  await expect(row(page, "New year")).toContainText("Disabled");
});

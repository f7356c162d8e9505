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
  await answer(page, "Disable");
  await control(page, "Enable all").click();
  await answer(page, "Enable", { Morning: true });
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
  await expect(page.getByRole("alert")).toContainText("Sample Admin (admin) changed this");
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

test("a double click on Disable acts once", async ({ workspace, admin: page }) => {
  const { id } = await condition(workspace, "Pay");
  await open(page, workspace.url("/launch-conditions"));
  // The second click comes once the button under the pointer has become Enable.
  await control(row(page, "Pay"), "Disable").click();
  await expect(control(row(page, "Pay"), "Enable")).toBeVisible();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await control(page, "Pay").click();
  await expect(control(page, "Enable")).toBeVisible();
  expect((await workspace.api.get(`/launch-conditions/${id}`)).enabled).toBe(false);
  const actions = (await workspace.api.get("/audit-log")).items.map((entry: Json) => entry.action);
  expect(actions.filter((action: string) => action.endsWith("abled"))).toEqual(["condition.disabled"]);
});

test("Enable all undoes Disable all, and switches only what it showed", async ({ workspace, admin: page }) => {
  await condition(workspace, "Retired", { enabled: false });
  const [, noon] = await Promise.all(["Morning", "Noon", "Night"].map((name) => condition(workspace, name)));
  const enabled = async () => (await workspace.api.get("/launch-conditions")).items.filter((one: Json) => one.enabled).map((one: Json) => one.name);
  await open(page, workspace.url("/launch-conditions"));
  const dialog = page.getByRole("dialog");
  await control(page, "Disable all").click();
  await answer(page, "Disable", { Night: false });
  await expect.poll(enabled).toEqual(["Night"]);

  await control(page, "Enable all").click();
  await expect(dialog.getByRole("checkbox")).toHaveCount(3);
  await expect(dialog.getByLabel("Retired")).not.toBeChecked();
  await expectAccessible(page);
  await workspace.api.call("PATCH", `/launch-conditions/${noon.id}`, { first_launch: 9 });
  await answer(page, "Enable");
  await expect(dialog).toContainText("Sample Admin has edited “Noon”");
  await control(dialog, "Cancel").click();

  await control(page, "Enable all").click();
  await expect(dialog.getByLabel("Noon")).toBeChecked();
  await condition(workspace, "Draft", { enabled: false });
  await answer(page, "Enable");
  await expect.poll(enabled).toEqual(["Morning", "Night", "Noon"]);
});

test("an open form outlives a switch, and merges or saves over an edit", async ({ workspace, signIn }) => {
  const { id } = await condition(workspace, "Pay");
  await workspace.publish("other");
  const route = `/launch-conditions/${id}`;
  const page = await signIn("admin");
  const edit = async (theirs: Json, first: string) => {
    await open(page, workspace.url(`${route}/edit`));
    await fill(page, { [FIRST]: first });
    await workspace.api.call("PATCH", route, theirs);
    await control(page, "Save").click();
  };
  await edit({ enabled: false }, "2");
  await expect(fact(page, FIRST)).toHaveText("2");
  await expect(control(page, "Enable")).toBeVisible();

  await edit({ robot: "other", max_instances: 3, additional_launch: 50 }, "3");
  await expect(page.getByRole("alert")).toContainText("Sample Admin (admin) changed this");
  await expect(row(page, "Robot").filter({ hasText: "payer" })).toContainText("other");
  await control(page, "Merge").click();
  await expect(page.getByRole("group", { name: "Robot", exact: true })).toContainText("other1.0.0");
  await control(page, "Save").click();
  await expect(fact(page, FIRST)).toHaveText("3");
  expect(await workspace.api.get(route)).toMatchObject({ robot: "other", max_instances: 3, additional_launch: 50 });

  await edit({ first_launch: 9, name: "Theirs" }, "4");
  await control(page, "Save over it").click();
  await expect(fact(page, FIRST)).toHaveText("4");
  await expect(page.getByRole("heading", { name: "Pay" })).toBeVisible();

  // Its queue and its host group each take the name of another, which is no edit of the condition.
  await workspace.queue("bills");
  await workspace.api.post("/host-groups", { name: "annex" });
  await open(page, workspace.url(`${route}/edit`));
  for (const [kind, own, other] of [["queues", "invoices", "bills"], ["host-groups", "office", "annex"]]) {
    await workspace.api.patch(`/${kind}/${other}`, { name: "old" });
    await workspace.api.patch(`/${kind}/${own}`, { name: other });
  }
  await workspace.api.patch(route, { first_launch: 5 });
  await control(page, "Save").click();
  await expect(page.getByRole("table", { name: "Their changes" }).getByRole("cell")).toHaveText([FIRST, "4", "5", "No change"]);
  await control(page, "Merge").click();
  await expect(page.getByLabel("Resource queue", { exact: true }).locator(":checked")).toHaveText("bills");
  await control(page, "Save").click();
  await expect(fact(page, FIRST)).toHaveText("5");
  expect(await workspace.api.get(route)).toMatchObject({ queue: "bills", host_group: "annex" });
});

for (const moment of ["before", "while"]) {
  test(`an input is dropped that a version published ${moment} editing does not take`, async ({ workspace, admin: page }) => {
    await workspace.publish("mailer", { manifest: '[inputs.region]\ntype = "string"\n' });
    const { id } = await condition(workspace, "Mail", { robot: "mailer", inputs: { region: "EU" } });
    const steps = [() => workspace.publish("mailer", { version: "2.0.0" }), () => open(page, workspace.url(`/launch-conditions/${id}/edit`))];
    for (const step of moment === "before" ? steps : steps.reverse()) {
      await step();
    }
    if (moment === "while") {
      await control(page, "Save").click();
    }
    await expect(page.getByText("This version does not take “region”, which saving removes.")).toBeVisible();
    await control(page, "Save").click();
    await expect(fact(page, "State")).toContainText("0 ready");
    expect((await workspace.api.get(`/launch-conditions/${id}`)).inputs).toEqual({});
  });
}

test("the list can be narrowed to a robot's conditions, and says so", async ({ workspace, admin: page }) => {
  await workspace.publish("other");
  await condition(workspace, "Morning");
  await condition(workspace, "Noon", { robot: "other" });
  await open(page, workspace.url("/launch-conditions?robot=other&utm_source=mail"));
  await expect(row(page, "Morning")).toBeHidden();
  await control(page, "Disable all").click();
  await expect(page.getByRole("dialog").getByRole("checkbox")).toHaveCount(1);
  await answer(page, "Cancel");
  await page.getByRole("link", { name: "Robot: other" }).click();
  await expect(row(page, "Morning")).toBeVisible();
});

test("long names leave every column in view", async ({ workspace, admin: page }, info) => {
  const [queue, robot, host_group] = ["Kreditorenrechnungen_Eingang_DACH", "accounts-payable-invoice-posting", "Finance back office (Frankfurt)"];
  await workspace.queue(queue);
  await workspace.publish(robot, { version: "2027.10.14-rc1" });
  await workspace.api.post("/host-groups", { name: host_group });
  const name = "Post supplier invoices to the ledger before month-end close";
  await condition(workspace, name, { queue, robot, host_group });
  await condition(workspace, "Pay");
  await workspace.api.post("/schedules", { name, robot, host_group, cron: "0 0/15 6-18 ? * 2-6", time_zone: "America/Argentina/Buenos_Aires" });
  await workspace.api.post("/schedules", { name: "Often", robot, host_group, cron: "* * * * * *" });
  await expect.poll(async () => (await workspace.api.get("/schedules")).items[0].last_firing?.skipped).toBeTruthy();
  for (const list of ["/launch-conditions", "/launch-conditions/schedules"]) {
    await open(page, workspace.url(list));
    for (const width of [1024, 1280, 1920]) {
      await page.setViewportSize({ width, height: 700 });
      await page.screenshot({ path: info.outputPath(`${list.split("/").pop()}-${width}.png`) });
      const overflowing = await page.locator(".table, td, td > div").evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth + 1).map((one) => one.textContent));
      expect(overflowing, `${list} at ${width}`).toEqual([]);
      await expect(control(row(page, name), "Delete")).toBeInViewport({ ratio: 1 });
    }
  }
});

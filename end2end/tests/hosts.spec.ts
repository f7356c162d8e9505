import { answer, control, expect, fact, fill, open, row, test } from "../support/fixtures.ts";

test("taking a host group from someone names their conditions, and can disable them", async ({ workspace, admin: page, signIn }) => {
  await workspace.publish("payer");
  await workspace.queue("invoices");
  const login = await workspace.member("developer");
  await workspace.api.post("/host-groups", { name: "office", grants: [{ kind: "user", name: login }] });
  const developer = await signIn(login);
  const data = { name: "Pay invoices", queue: "invoices", robot: "payer", host_group: "office" };
  const created = await developer.request.post(workspace.url("/api/v1/launch-conditions"), { data, headers: { origin: workspace.server.url } });
  const enabled = async () => (await workspace.api.get(`/launch-conditions/${(await created.json()).id}`)).enabled;

  await open(page, workspace.url("/hosts/groups/office"));
  await control(page, "Edit").click();
  await answer(page, "Save", { [login]: false, "Disable the launch conditions and schedules of those who lose it": true });
  await expect(page.getByRole("dialog")).toContainText("Pay invoices");
  expect(await enabled()).toBe(true);
  await answer(page, "Save");
  await expect(fact(page, "Granted to")).toHaveText("Admins only");
  expect(await enabled()).toBe(false);
});

test("an edit of a host group or of a robot's publishers survives someone else's", async ({ workspace, admin: page }) => {
  const [developer, operator] = [await workspace.member("developer"), await workspace.member("operator")];
  await workspace.publish("payer");
  await workspace.api.post("/host-groups", { name: "office" });
  const dialog = page.getByRole("dialog");

  await open(page, workspace.url("/hosts/groups/office"));
  await control(page, "Edit").click();
  await fill(dialog, { Name: "back office" });
  await workspace.api.call("PATCH", "/host-groups/office", { grants: [{ kind: "user", name: developer }] });
  await answer(page, "Save");
  await expect(dialog).toContainText("Sample Admin (admin)");
  await answer(page, "Merge");
  await answer(page, "Save");
  await expect(page.getByRole("heading", { name: "back office" })).toBeVisible();
  await expect(fact(page, "Granted to")).toHaveText(developer);

  await open(page, workspace.url("/robots/payer"));
  await control(page, "Publishers").click();
  await fill(dialog, { [developer]: true });
  await workspace.api.call("PATCH", "/robots/payer", { publishers: [{ kind: "user", name: operator }] });
  await answer(page, "Save");
  await expect(dialog).toContainText("Sample Admin (admin)");
  await answer(page, "Save over it");
  await expect(fact(page, "Publishers")).toHaveText(developer);
});

test("revoking a key, removing an account and deleting a group each say what follows", async ({ workspace, admin: page }) => {
  await workspace.publish("sleeper", { script: "import time\ntime.sleep(600)\n" });
  await workspace.api.post("/host-groups", { name: "office" });
  const account = await workspace.agent("office", "clerk");
  const run = await workspace.api.post("/runs", { robot: "sleeper", host_group: "office" });
  const state = async () => (await workspace.api.get(`/runs/${run.id}`)).state;
  await expect.poll(state).toBe("running");
  const dialog = page.getByRole("dialog");

  await open(page, workspace.url("/hosts/groups/office"));
  await control(page, "Delete").click();
  await expect(dialog).toContainText(`in use by run ${run.id}`);
  await answer(page, "Cancel");
  await control(page, "Revoke").click();
  await expect(dialog).toContainText("The account “clerk”");
  await expect(dialog).toContainText(`run ${run.id} (sleeper)`);
  await answer(page, "Revoke");
  await expect(row(page, "clerk")).toContainText("Offline");
  await expect.poll(state).toBe("lost");

  await workspace.api.post("/host-groups/office/agent-keys", { name: "Trial", expires_at: new Date(Date.now() + 5_000) });
  await expect(row(page, "Trial")).toContainText("Expired", { timeout: 20_000 });
  await control(page, "Delete").click();
  await expect(dialog).toContainText(/The account “clerk” on .* is removed/);
  await answer(page, "Cancel");

  await workspace.api.call("PATCH", `/accounts/${account.id}`, { draining: true });
  await open(page, workspace.url(`/hosts/accounts/${account.id}`));
  await control(page, "Remove").click();
  await expect(dialog).toContainText("It is drained now.");
});

test("a group's card and dialogs follow it through a rename, and leave alone another that takes its name", async ({ workspace, admin: page }) => {
  const { api } = workspace;
  await api.post("/host-groups", { name: "office" });
  await open(page, workspace.url("/hosts/groups/office"));
  const keys = async (group: string) => (await api.get(`/host-groups/${group}/agent-keys`)).items.length;
  const answerAfterRenaming = async (opener: string, verb: string, from: string, to: string) => {
    await control(page, opener).click();
    await expect(control(page.getByRole("dialog"), verb)).toBeEnabled();
    await api.patch(`/host-groups/${from}`, { name: to });
    await api.post("/host-groups", { name: from });
    await expect(page.locator("h1")).toHaveText(to);
    await answer(page, verb);
  };

  await answerAfterRenaming("Create agent key", "Create", "office", "annex");
  await answer(page, "Close");
  expect([await keys("office"), await keys("annex")]).toEqual([0, 1]);
  await answerAfterRenaming("Revoke", "Revoke", "annex", "cellar");
  await expect(page.getByText("No agent keys")).toBeVisible();
  await answerAfterRenaming("Delete", "Delete", "cellar", "attic");
  await expect(page).toHaveURL(workspace.url("/hosts"));
  expect((await api.get("/host-groups")).items).toMatchObject([{ name: "annex" }, { name: "cellar" }, { name: "office" }]);
});

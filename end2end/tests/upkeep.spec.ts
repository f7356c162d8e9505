import { answer, control, expect, fact, open, row, test } from "../support/fixtures.ts";
import { Api } from "../support/workspace.ts";

test("the overview groups failures and shows missed deadlines, and the charts draw the counts", async ({ workspace, admin: page }) => {
  // The charts have a sample for each minute, and all that follows must fall into one.
  await expect.poll(() => new Date().getSeconds(), { timeout: 20_000 }).toBeLessThan(52);
  const items = await workspace.queue("invoices", ["A-1", "A-2", "A-3", "A-4", "A-5"]);
  await workspace.api.post(`/items/${items[0].id}/fail`, { kind: "business", message: "No order 17" });
  await workspace.api.post(`/items/${items[1].id}/fail`, { kind: "business", message: "No order 4711" });
  await workspace.api.post("/queues/invoices/items", { reference: "LATE", deadline: "2020-01-01T00:00:00Z" });
  await expect(row(page, "No order").getByRole("cell", { name: "2", exact: true })).toBeVisible();
  await expect(row(page, "No order")).toContainText(/Example\s*·\s*All failed/);
  await control(row(page, "Missed deadline"), "Example").click();
  await expect(page.locator(".heading")).toContainText("LATE");

  await open(page, workspace.url("/queues/invoices/charts"));
  await expect(page.getByRole("img", { name: "Backlog: at most 5" })).toBeVisible();
  await expect(page.getByRole("img", { name: "Throughput: at most 2" })).toBeVisible();
});

test("whoever is about to retry is shown a late result, and that its run still lives", async ({ workspace, admin: page }) => {
  const [{ id }] = await workspace.queue("invoices", ["A-1"]);
  const run = await workspace.run("payer");
  await run.post("/queues/invoices/claim");
  await workspace.api.call("DELETE", `/items/${id}/locks/write?force=true`);
  const late = await run.post("/queues/invoices/claim", { complete: [{ id, attempt: 1 }] });
  expect(late.refused).toEqual([{ id, code: "stale_attempt" }]);

  await open(page, workspace.url(`/items/${id}`));
  await expect(page.getByRole("table", { name: "Attempts" })).toContainText("payer");
  await control(page, "Retry").click();
  await expect(page.getByRole("dialog")).toContainText("is still running");
  await expect(page.getByRole("dialog")).toContainText("(payer) reported it as completed");
  await answer(page, "Retry");
  await expect(page.getByRole("table", { name: "History" })).toContainText("Retried");
  await control(page, "Delete").click();
  await answer(page, "Delete");
  await expect(fact(page, "Ready")).toHaveText("0");
});

test("a run that ignores a stop can be killed, and its host and robot then removed", async ({ workspace, admin: page }) => {
  const script = "import signal, time\nsignal.signal(signal.SIGTERM, signal.SIG_IGN)\nprint('stubborn')\ntime.sleep(600)\n";
  await workspace.publish("mule", { script });
  await workspace.api.post("/host-groups", { name: "office" });
  const account = await workspace.agent("office", "clerk");
  const run = await workspace.api.post("/runs", { robot: "mule", host_group: "office" });
  await open(page, workspace.url(`/runs/${run.id}`));
  await expect(page.getByRole("log")).toContainText("stubborn");
  await control(page, "Stop").click();
  await answer(page, "Stop run");
  await control(page, "Kill").click();
  await answer(page, "Kill run");
  await expect(page.getByRole("log")).toContainText("It was killed.");

  await workspace.stopAgents();
  const removals = [
    [`/hosts/accounts/${account.id}`, "Remove", "/accounts"],
    ["/hosts/groups/office", "Delete", "/host-groups"],
    ["/robots/mule", "Delete", "/robots"],
  ];
  for (const [card, verb, list] of removals) {
    await open(page, workspace.url(card));
    await control(page, verb).click();
    await answer(page, verb);
    await expect.poll(async () => (await workspace.api.get(list)).items).toEqual([]);
  }
});

test("an admin limits a queue and a robot's publishers, and takes access away", async ({ workspace, admin: page }) => {
  await workspace.publish("payer");
  await workspace.queue("invoices");
  await workspace.api.post("/vault", { name: "erp", kind: "text", value: "swordfish" });
  const login = await workspace.member("developer");
  await open(page, workspace.url("/queues/invoices/settings"));
  await control(page, "Who may use it").click();
  await answer(page, "Save", { "Every robot and service account": false, "payer (robot)": true });
  await expect(fact(page, "Who may use it")).toContainText("payer");

  await open(page, workspace.url("/robots/payer"));
  await control(page, "Publishers").click();
  await answer(page, "Save", { [login]: true });
  await expect(fact(page, "Publishers")).toContainText(login);

  const removals = [
    ["members", "Sample developer", "Remove"],
    ["vault", "erp", "Delete"],
  ];
  for (const [tab, name, verb] of removals) {
    await open(page, workspace.url(`/admin/${tab}`));
    await control(row(page, name), verb).click();
    await answer(page, verb);
    await expect(row(page, name)).toBeHidden();
  }
});

test("an alert's delivery is logged with the receiver's answer", async ({ workspace, admin: page }) => {
  // The server's own health check refuses a POST.
  await workspace.api.post("/webhooks", { url: `${workspace.server.url}/healthz` });
  const { id, token } = await workspace.api.post("/runs/external", { name: "payer" });
  await Api.withToken(workspace.server, token).post(`/runs/${id}/end`, { exit_code: 3 });
  const [webhook] = (await workspace.api.get("/webhooks")).items;
  await expect.poll(async () => (await workspace.api.get(`/webhooks/${webhook.id}/deliveries`)).items[0]?.tries.length).toBeTruthy();

  await open(page, workspace.url("/admin/alerts"));
  await expect(page.getByRole("table", { name: "Alerts" })).toContainText("It exited with code 3.");
  await control(page, "Deliveries").click();
  await expect(page.getByRole("dialog")).toContainText("405");
  await answer(page, "Close");
  await control(row(page, "healthz"), "Delete").click();
  await answer(page, "Delete");
  await expect(page.getByText("No webhooks")).toBeVisible();
});

// The administration's dialogs do what they showed, also while a second admin is at work.

import { answer, control, expect, expectAccessible, fill, hydrated, open, row, test } from "../support/fixtures.ts";
import { PASSWORD, Server } from "../support/server.ts";

test("a typed password never shows in another kind's field, and a new one keeps the user name", async ({ workspace, admin: page }) => {
  await open(page, workspace.url("/admin/vault"));
  await control(page, "Add entry").click();
  const dialog = page.getByRole("dialog");
  await fill(dialog, { Name: "erp", Kind: "login", "User name": "clerk", Password: "swordfish", "Repeat it": "swordfish" });
  for (const [Kind, label] of [["text", "Value"], ["rsa", "Private key"], ["aes", "Key"]]) {
    await fill(dialog, { Kind });
    await expect(dialog.getByLabel(label, { exact: true })).toHaveValue("");
  }
  await answer(page, "Add", { Key: "too short" });
  await expect(dialog).toContainText("must be 32 bytes in base64");
  await answer(page, "Add", { Kind: "login" });
  await control(page, "Grants").click();
  await answer(page, "Save", { admin: true });
  await expect(row(page, "erp")).toContainText("admin");

  await control(page, "New value").click();
  await answer(page, "Save", { Password: "marlin", "Repeat it": "merlin" });
  await expect(dialog).toContainText("The two passwords differ");
  await answer(page, "Save", { "Repeat it": "marlin" });
  await expect(dialog).toBeHidden();
  expect((await workspace.api.get("/vault/erp/value")).value).toEqual({ username: "clerk", password: "marlin" });
});

test("taking a secret away names the robots that need it, also one that came meanwhile", async ({ workspace, admin: page }) => {
  await workspace.publish("payer", { manifest: 'secrets = ["erp"]' });
  await workspace.api.post("/vault", { name: "erp", kind: "text", value: "swordfish", grants: [{ kind: "robot", name: "payer" }] });
  await open(page, workspace.url("/admin/vault"));
  const dialog = page.getByRole("dialog");
  await control(page, "Grants").click();
  await answer(page, "Save", { "payer (robot)": false });
  await expect(dialog).toContainText("The robot “payer” needs “erp”");
  await answer(page, "Cancel");
  expect((await workspace.api.get("/vault/erp")).grants).toHaveLength(1);

  await control(page, "Delete").click();
  await expect(dialog).toContainText("The robot “payer” needs “erp”");
  await workspace.publish("mailer", { manifest: 'secrets = ["erp"]' });
  await answer(page, "Delete");
  await expect(dialog).toContainText("New: The robot “mailer” needs “erp”");
  await answer(page, "Delete");
  await expect(page.getByText("The vault is empty")).toBeVisible();
});

test("two admins edit one webhook, and the second merges", async ({ workspace, admin: page, signIn }) => {
  const url = `${workspace.server.url}/healthz`;
  await workspace.api.post("/webhooks", { url });
  const other = await signIn(await workspace.member("admin"));
  for (const one of [page, other]) {
    await open(one, workspace.url("/admin/alerts"));
    await control(one, "Edit").click();
  }
  await answer(other, "Save", { "Run lost": true });
  await control(other, "Disable").click();
  await expect(row(other, url)).toContainText("Disabled");
  await answer(page, "Save", { Address: `${url}?second` });
  await expect(page.getByRole("dialog")).toContainText(`Sample admin (admin-${workspace.name}) changed this`);
  await answer(page, "Merge");
  await answer(page, "Save");
  await expect(row(page, "?second")).toContainText(/Run lost.*Disabled/);
});

test("a member is not added twice, nor changed from a role that they no longer have", async ({ workspace, admin: page }) => {
  await open(page, workspace.url("/admin/members"));
  await expect(row(page, "Sample Admin")).toContainText("The only admin");
  const login = await workspace.member("developer");
  const dialog = page.getByRole("dialog");
  await control(page, "Add member").click();
  await answer(page, "Add", { Login: login });
  await expect(dialog).toContainText("is a member already, with the role developer");
  await answer(page, "Cancel");

  await control(row(page, login), "Change role").click();
  await workspace.api.call("DELETE", `/members/${login}`);
  await answer(page, "Save", { Role: "admin" });
  await expect(dialog).toContainText("was removed meanwhile");
  expect((await workspace.api.get("/members")).items).toHaveLength(1);
});

test("disabling someone names their launches, and the tokens and the log then say so", async ({ workspace, admin: page, signIn }) => {
  await workspace.publish("payer");
  await workspace.queue("invoices");
  await workspace.api.post("/host-groups", { name: "office" });
  const login = await workspace.member("admin");
  const author = await signIn(login);
  const post = (route: string, data: object) =>
    author.request.post(workspace.url(`/api/v1${route}`), { data, headers: { origin: workspace.server.url }, failOnStatusCode: true });
  await post("/launch-conditions", { name: "Pay", queue: "invoices", robot: "payer", host_group: "office" });
  await post("/tokens", { name: "Laptop" });

  await open(page, workspace.url("/admin/users"));
  await control(row(page, login), "Disable").click();
  await expect(page.getByRole("dialog")).toContainText("The launch condition “Pay”");
  await answer(page, "Disable", { "Also disable their launch conditions and schedules": true });
  await expect(row(page, login)).toContainText("Disabled");
  expect((await workspace.api.get("/launch-conditions")).items[0].enabled).toBe(false);
  await control(page, "Tokens").click();
  await expect(row(page, "Laptop")).toContainText("Owner disabled");

  await control(page, "Users").click();
  await control(row(page, login), "Enable").click();
  await expect(row(page, login)).toContainText("Active");
  await open(page, workspace.url("/admin/audit-log?search=user+enabled"));
  await expect(row(page, login)).toContainText("User enabled");
  await expect(row(page, login)).not.toContainText(/disabled/i);
  await open(page, workspace.url(`/admin/audit-log?search=${login}+token`));
  await expect(row(page, "Token created")).toContainText(new RegExp(`Sample admin\\s*${login}`));
});

test("a server admin in no workspace manages users, and creates a workspace", async ({ workspace, signIn }) => {
  const login = await workspace.member("viewer");
  await workspace.api.call("PATCH", `/users/${login}`, { server_admin: true });
  const page = await signIn(login);
  await workspace.api.call("DELETE", `/members/${login}`);
  // The open tab loads itself again.
  await expect(page.getByRole("navigation", { name: "Sections" }).getByRole("link")).toHaveText(["Administration"]);
  await hydrated(page);
  await open(page, workspace.server.url);
  await expectAccessible(page);
  await control(page, "Create user").click();
  await answer(page, "Create", { Login: `new-${login}`, Password: PASSWORD, "Repeat it": PASSWORD });
  await expect(row(page, `new-${login}`)).toBeVisible();
  await control(page, "Workspaces").click();
  await control(page, "Create workspace").click();
  await answer(page, "Create", { Name: `own-${login}`, "Time zone": "europe/berlin" });
  await expect(page.getByRole("heading", { name: "Getting started" })).toBeVisible();
});

for (const javaScriptEnabled of [true, false]) {
  test(`a double click creates the first user once, ${javaScriptEnabled ? "with" : "without"} scripts`, async ({ browser }) => {
    const server = await Server.start();
    const page = await browser.newPage({ javaScriptEnabled });
    try {
      await page.goto(server.welcome);
      await fill(page, { "Full name": "Sample Kim", Login: "kim", "Password, at least 8 characters": PASSWORD, "Repeat it": PASSWORD });
      await expect(control(page, "Show")).toHaveCount(javaScriptEnabled ? 2 : 0);
      if (javaScriptEnabled) {
        await control(page, "Show").last().click();
        await expect(page.getByLabel("Repeat it")).toHaveAttribute("type", "text");
      }
      await control(page, "Create and sign in").dblclick();
      await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
      if (javaScriptEnabled) {
        await hydrated(page);
      }
    } finally {
      await page.close();
      await server.stop();
    }
  });
}

// Sample data of every kind that a page can show, under names as long as real ones.

import { expect } from "@playwright/test";

import { QUEUE_TABS } from "./pages.ts";
import { PASSWORD } from "./server.ts";
import { Api, type Json, type Workspace } from "./workspace.ts";

const QUEUE = "Supplier invoices, Germany and Austria (SAP S/4HANA)";
const ROBOT = "Post_supplier_invoices_to_SAP_performer";
const GROUP = "Finance back office, Frankfurt (Citrix)";
const FAR = "2999-01-01T00:00:00Z";
const LAUNCH = { robot: ROBOT, host_group: GROUP };
const queue = `/queues/${encodeURIComponent(QUEUE)}`;
const group = `/host-groups/${encodeURIComponent(GROUP)}`;

/** Returns the addresses of the cards that show it. */
export async function furnishWithEverything(workspace: Workspace): Promise<string[]> {
  await workspace.publish(ROBOT, { version: "2027.1.14-rc.2" });
  await workspace.api.post("/host-groups", { name: GROUP });
  await workspace.api.post("/queues", { name: QUEUE, unique_references: true });
  await people(workspace);
  await passingThings(workspace);
  await namedLocks(workspace);
  const cards = [...(await items(workspace)), ...(await runs(workspace))];
  return [...cards, ...QUEUE_TABS.map((tab) => queue + tab), `/robots/${ROBOT}`, `/hosts/groups/${encodeURIComponent(GROUP)}`];
}

async function switchOffAndOn(api: Api, route: string, field = "enabled"): Promise<void> {
  for (const on of [false, true]) {
    await api.patch(route, { [field]: field === "enabled" ? on : !on });
  }
}

async function people({ api, name }: Workspace): Promise<void> {
  const login = `sample.person-${name}@finance.example`;
  const user = `/users/${login}`;
  await api.post("/users", { login, full_name: "Sample Person with a Long Family Name", password: PASSWORD, role: "viewer" });
  await api.patch(user, { full_name: "Sample Person with a Longer Family Name" });
  await api.patch(user, { password: `another ${PASSWORD}` });
  await switchOffAndOn(api, user, "disabled");
  await api.call("PUT", `/members/${login}`, { role: "operator" });
  await api.delete(`/members/${login}`);
  await api.call("PUT", `/members/${login}`, { role: "developer" });
  await api.post("/workspaces", { name: `${name}-other` });
  await api.patch("/workspace", { time_zone: "America/Argentina/Buenos_Aires" });

  const feeder = "Nightly loader of supplier invoices";
  await api.post("/service-accounts", { name: feeder, role: "viewer" });
  await api.patch(`/service-accounts/${feeder}`, { role: "operator" });
  await switchOffAndOn(api, `/service-accounts/${feeder}`, "disabled");
  await api.post("/tokens", { name: "Job scheduler on the integration server", service_account: feeder, expires_at: FAR });
  await api.post("/tokens", { name: "Expired", expires_at: new Date(Date.now() + 5000).toISOString() });
  await api.delete(`/tokens/${(await api.post("/tokens", { name: "Revoked" })).id}`);

  const grants = [{ kind: "robot", name: ROBOT }];
  await api.post("/vault", { name: "SAP production login for finance", kind: "login", value: { username: "sample", password: "not a real one" }, grants });
  await api.patch(`/robots/${ROBOT}`, { publishers: [{ kind: "user", name: login }] });
  const hook = await api.post("/webhooks", { url: "http://127.0.0.1:9/services/operations/finance/night-shift-alerts" });
  await api.patch(`/webhooks/${hook.id}`, { kinds: ["run_lost"] });
  await switchOffAndOn(api, `/webhooks/${hook.id}`);
  await api.delete(`/webhooks/${hook.id}`);
}

/** Each is made, changed and deleted, so only the audit log has it. */
async function passingThings(workspace: Workspace): Promise<void> {
  const { api } = workspace;
  await api.post("/queues", { name: "old" });
  await api.patch("/queues/old", { max_attempts: 3, schema: null });
  await switchOffAndOn(api, "/queues/old", "paused");
  await api.post("/vault", { name: "old", kind: "text", value: "a sample text" });
  await api.patch("/vault/old", { value: "another sample text" });
  await api.patch("/vault/old", { grants: [{ kind: "user", name: "admin" }] });
  await api.post("/host-groups", { name: "older" });
  await api.patch("/host-groups/older", { name: "old" });
  await api.delete(`/host-groups/old/agent-keys/${(await api.post("/host-groups/old/agent-keys")).id}`);
  await workspace.publish("old");
  const launch = { name: "old", robot: "old", host_group: "old" };
  const often = await api.post("/schedules", { ...launch, cron: "* * * * * *" });
  await expect.poll(async () => (await api.get("/runs?state=pending")).items.length).toBe(1);
  await api.delete(`/schedules/${often.id}`);
  const condition = `/launch-conditions/${(await api.post("/launch-conditions", { ...launch, queue: "old" })).id}`;
  const schedule = `/schedules/${(await api.post("/schedules", { ...launch, cron: "0 0 1 1 *" })).id}`;
  for (const route of [condition, schedule]) {
    await api.patch(route, { name: "renamed" });
    await switchOffAndOn(api, route);
  }
  for (const route of [condition, schedule, "/queues/old", "/vault/old", "/robots/old", "/host-groups/old"]) {
    await api.delete(route);
  }
}

async function namedLocks(workspace: Workspace): Promise<void> {
  const { api } = workspace;
  const name = "Supplier portal login, shared by finance and purchasing";
  const holder = await workspace.run("Reconcile bank statements with open items");
  await holder.post("/locks/acquire", { name, owner: "month-end closing, company code 1000", seats: 2 });
  await holder.post("/locks/acquire", { name: "taken" });
  await api.post("/locks/acquire", { name: "taken", force: true });
  await api.post("/locks/acquire", { name: "released" });
  await api.post("/locks/release", { name: "released" });
}

async function items(workspace: Workspace): Promise<string[]> {
  const { api } = workspace;
  let count = 0;
  const add = async (item: Json = { data: { amount: 120.5 } }) => {
    const reference = `INV-2027-DE-${String(++count).padStart(8, "0")}-Sample-GmbH`;
    return { ...(await api.post(`${queue}/items`, { reference, ...item })), reference };
  };
  const [holder, lost] = [await workspace.run(ROBOT), await api.post("/runs/external", { name: "Lost", lease_ms: 5000 })];
  const claimed = async (run: Api) => (await run.post(`${queue}/claim`, { reference: (await add()).reference })).items[0];
  const abandoned = await claimed(Api.withToken(workspace.server, lost.token));
  const [held, done, failed, retried, resolved] = [await claimed(holder), await add(), await add(), await add(), await add()];
  await holder.post(`/items/${held.id}/progress`, { attempt: 1, text: "Waiting for the portal to confirm the posting" });
  await api.post(`/items/${done.id}/complete`, { output: null });
  for (const { id } of [failed, retried, resolved]) {
    await api.post(`/items/${id}/fail`, { kind: "business", message: id === failed.id ? "No purchase order matches this invoice" : "" });
  }
  await api.post(`/items/${retried.id}/retry`);
  await api.post(`/items/${resolved.id}/resolve`, { status: "processed" });
  await api.patch(`/items/${retried.id}`, { data: null });
  await api.call("PUT", `/items/${retried.id}/files/scan.txt`, "a sample scan");

  const [readLocked, writeLocked, deleted] = [await add(), await add(), await add()];
  await api.call("PUT", `/items/${readLocked.id}/locks/read?until=${FAR}&reason=Disputed+by+the+supplier`);
  await api.call("PUT", `/items/${writeLocked.id}/locks/write`);
  await api.call("PUT", `/items/${deleted.id}/locks/write`);
  await api.delete(`/items/${deleted.id}/locks/write`);
  await api.post(`/items/${deleted.id}/complete`);
  await api.delete(`/items/${deleted.id}`);
  await api.delete(`${queue}/references?reference=${deleted.reference}`);
  const others = [await add({ data: 1, not_before: FAR, tags: ["month-end", "high-value"] }), await add({ data: 1, deadline: "2020-01-01T00:00:00Z" })];
  for (const data of [null, "", [], {}, { empty: null, "": "" }]) {
    others.push(await add({ data }));
  }
  await api.post(`${queue}/import`, [{ reference: "imported", amount: null }]);
  await api.post(`${queue}/items/actions`, { action: "delete", matching: { reference: "imported" } });

  await api.post("/vault", { name: "key", kind: "aes" });
  await api.post("/queues", { name: "sealed", encryption_key: "key" });
  const sealed = await api.post("/queues/sealed/items", { data: null, reference: "sealed" });
  await api.post(`/items/${sealed.id}/fail`, { kind: "technical", message: "a sealed message" });
  const all = [abandoned, held, done, failed, retried, resolved, readLocked, writeLocked, sealed, ...others];
  return ["/queues/sealed", `/runs/${lost.id}`, ...all.map(({ id }) => `/items/${id}`)];
}

/** The test plays the agent, so that it decides how each run ends. */
async function runs(workspace: Workspace): Promise<string[]> {
  const { api } = workspace;
  const agent = Api.withToken(workspace.server, (await api.post(`${group}/agent-keys`)).token);
  const hello = async (account: string) =>
    (await agent.post("/agent/hello", { account, host: "fra-fin-ctx-017.corp.example", slots: 1, gui: false, agent_version: "1", session: "s" })).account_id;
  const [account, removed] = [await hello("CORP\\svc-rpa-finance-01"), await hello("removed")];
  await switchOffAndOn(api, `/accounts/${removed}`, "draining");
  await agent.post(`/agent/accounts/${removed}/goodbye`, { session: "s" });
  await api.delete(`/accounts/${removed}`);
  const begin = async (): Promise<number> => {
    for (;;) {
      const { start } = await agent.post(`/agent/accounts/${account}/poll`, { session: "s" });
      if (start.length) {
        return start[0].run;
      }
    }
  };

  const ids = [];
  for (const [stop, end] of [[null, { exit_code: 0 }], [null, { killed: "timed_out" }], [{}, { exit_code: 0 }], [{ kill: true }, { killed: "stopped" }]]) {
    await api.post("/runs", LAUNCH);
    const id = await begin();
    if (stop) {
      await api.post(`/runs/${id}/stop`, stop);
    }
    await agent.post(`/agent/runs/${id}/end`, end);
    ids.push(id);
  }
  const condition = await api.post("/launch-conditions", { ...LAUNCH, name: "Post supplier invoices as soon as they arrive", queue: QUEUE });
  const card = `/launch-conditions/${condition.id}`;
  for (let failures = 0; failures < 5; failures++) {
    ids[4] = await begin();
    await agent.post(`/agent/runs/${ids[4]}/end`, { exit_code: 3 });
  }
  await expect.poll(async () => (await api.get(card)).suspended).toBe(true);
  await api.patch(card, { first_launch: 1000 });
  await api.post(`${card}/resume`);
  await expect.poll(async () => (await api.get(`/accounts/${account}`)).online, { timeout: 60_000 }).toBe(false);
  const [cancelled, pending] = [await api.post("/runs", LAUNCH), await api.post("/runs", LAUNCH)];
  await api.post(`/runs/${cancelled.id}/stop`);
  const name = "Post supplier invoices every weekday morning";
  const schedule = await api.post("/schedules", { ...LAUNCH, name, cron: "0 0 9 ? * 2-6", queue: QUEUE });
  const cards = [card, `/launch-conditions/schedules/${schedule.id}`].flatMap((card) => [card, `${card}/edit`]);
  return [...cards, `/hosts/accounts/${account}`, ...[...ids, cancelled.id, pending.id].map((id) => `/runs/${id}`)];
}

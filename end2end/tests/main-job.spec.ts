import { control, expect, fact, fill, row, test } from "../support/fixtures.ts";

test("the tenth item starts a real robot, which a person watches finish", async ({ workspace, admin: page }) => {
  await workspace.queue("invoices");
  await workspace.publish("payer");
  await workspace.api.post("/host-groups", { name: "office" });
  await workspace.agent("office", "clerk");
  let loads = 0;
  page.on("load", () => loads++);

  await control(page, "Launch conditions").click();
  await control(page, "Create launch condition").click();
  await fill(page, { Name: "Pay invoices", "Resource queue": "invoices", "Number of items for the first launch": "10" });
  await control(page, "Select").click();
  await control(row(page.getByRole("dialog"), "payer"), "Select").click();
  await control(page, "Create").click();

  const references = Array.from({ length: 10 }, (_, index) => `INV-${index + 1}`);
  await workspace.add("invoices", references.slice(0, 9));
  await expect(row(page, "Pay invoices")).toContainText("9 ready, 10 needed");
  await control(page, "Pay invoices").click();
  await expect(page.getByText("No runs yet")).toBeVisible();
  expect((await workspace.api.get("/runs")).items).toEqual([]);

  await workspace.add("invoices", references.slice(9));
  await expect(row(page, "clerk")).toContainText("Succeeded");
  await expect(row(page, "clerk")).toContainText("10 ready");
  await page.getByRole("link", { name: /^payer #/ }).click();
  for (const reference of references) {
    await expect(page.getByRole("log").getByText(`paid ${reference}`, { exact: true })).toBeVisible();
  }
  await control(page, "invoices").click();
  await expect(fact(page, "Processed")).toHaveText("10");
  expect(loads).toBe(0);
});

import { defineConfig } from "@playwright/test";
import which from "which";

const browsers = ["chromium", "chromium-browser", "google-chrome"];
const onPath = browsers.map((name) => which.sync(name, { nothrow: true })).find(Boolean);

export default defineConfig({
  testDir: "tests",
  // One server serves all the tests, and each has a workspace of its own in it.
  workers: 1,
  forbidOnly: true,
  reporter: "list",
  timeout: 120_000,
  expect: { timeout: 20_000 },
  use: {
    actionTimeout: 20_000,
    screenshot: "only-on-failure",
    timezoneId: "Asia/Tokyo",
    viewport: { width: 1440, height: 900 },
    launchOptions: {
      executablePath: process.env.MUSTER_CHROMIUM ?? onPath ?? undefined,
      args: [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-gpu",
        "--disable-quic",
        "--disable-sync",
        "--no-first-run",
      ],
    },
  },
});

// A real `muster serve`, on a private Postgres of its own.

import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

const binary = path.resolve(process.env.MUSTER_BIN ?? path.join(import.meta.dirname, "../../target/debug/muster"));
// Settings of whoever runs the tests must not lead them to a real server or database.
const cleanEnv = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("MUSTER_")));

export const PASSWORD = "correct horse";

export function launch(args: string[], env: Record<string, string> = {}): ChildProcess {
  return spawn(binary, args, { env: { ...cleanEnv, ...env }, stdio: ["ignore", "pipe", "inherit"] });
}

export async function command(args: string[], env: Record<string, string> = {}): Promise<string> {
  return (await promisify(execFile)(binary, args, { env: { ...cleanEnv, ...env } })).stdout.trim();
}

export async function stop(child: ChildProcess): Promise<void> {
  if (child.exitCode === null && child.kill("SIGTERM")) {
    await once(child, "exit");
  }
}

export class Server {
  private constructor(
    private readonly child: ChildProcess,
    readonly folder: string,
    readonly url: string,
    /** The link that creates the first user. */
    readonly welcome: string,
  ) {}

  static async start(more: string[] = []): Promise<Server> {
    const folder = await mkdtemp(path.join(tmpdir(), "muster-e2e-"));
    // Under root, Postgres runs as another user, who must reach its data.
    await chmod(folder, 0o755);
    // The only webhook in these tests names the server itself.
    const options = ["--listen", "127.0.0.1:0", "--data-dir", path.join(folder, "data"), "--allow-private-webhooks"];
    const child = launch(["serve", ...options, ...more]);
    for await (const line of createInterface(child.stdout!)) {
      const welcome = /http\S+\/welcome\S+/.exec(line)?.[0];
      if (welcome) {
        return new Server(child, folder, new URL(welcome).origin, welcome);
      }
    }
    throw new Error("The server ended without printing its link.");
  }

  /** For data that only an earlier version could store. */
  async sql(statement: string): Promise<void> {
    const socket = path.join(this.folder, "data/postgres");
    await promisify(execFile)("psql", ["-X", "-h", socket, "-p", "5432", "-U", "muster", "-d", "postgres", "-c", statement]);
  }

  async stop(): Promise<void> {
    await stop(this.child);
    await rm(this.folder, { recursive: true });
  }
}

/** 200 bytes of JSON, the same as Muster gets. */
export const data = { text: "x".repeat(189) };

/** Another queue, driven through its own library and tuned as its docs advise. */
export interface Peer {
  add(count: number): Promise<unknown>;
  /** Starts workers that hold up to `batch` jobs each, and call `taken` with each job's id. */
  work(workers: number, batch: number, taken: (id: string) => void): Promise<void>;
  /** SQL that selects the jobs that are not finished. */
  unfinished: string;
}

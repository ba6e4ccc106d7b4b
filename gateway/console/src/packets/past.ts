import { reasonOf } from "../format";
import { call } from "../gateway/api";
import type { ItemName, Point } from "../gateway/types";
import { mostLines, type Trace } from "./trace";

const mostPages = 25;

/** Fills a trace with what Redis holds, a page at a time from the newest back. */
export class Past {
  /** Why the trace goes no further back, or empty while it may yet. */
  end = "";
  /** Why there is none, or empty. */
  problem = "";
  hasFailed = false;
  private loads = 0;

  constructor(
    private readonly name: ItemName,
    private readonly isArray: boolean,
    private readonly trace: Trace,
    private readonly onChange: () => void,
  ) {}

  async load(from: number): Promise<void> {
    const load = ++this.loads;
    let record: Point[] = [];
    let before: string | undefined;
    this.hasFailed = false;
    try {
      for (let pages = 1; ; pages++) {
        const page = await call("history", { ...this.name, before, elements: this.isArray ? mostLines : undefined });
        if (load !== this.loads) return;
        record = [...page.points, ...record];
        this.trace.merge(record);
        const isAtLimit = pages === mostPages || this.trace.isFull;
        this.problem = page.too_large ? "No history: the packet is too large" : "";
        this.end = page.older === null ? "Redis has nothing older" : isAtLimit ? "a plot takes no more" : "";
        this.onChange();
        if (page.older === null || isAtLimit || (record[0]?.[0] ?? Infinity) <= from) return;
        before = page.older;
      }
    } catch (error) {
      if (load !== this.loads) return;
      this.hasFailed = true;
      this.problem = `No history: ${reasonOf(error)}`;
      this.onChange();
    }
  }

  stop(): void {
    this.loads++;
  }
}

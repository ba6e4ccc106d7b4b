import { reasonOf } from "../format";

/** Asks the gateway one question at a time, so that an old answer is never drawn over a newer one. */
export class Poller {
  private isAsking = false;
  private isDue = false;

  /** `report` gets the reason for a failure, or nothing. */
  constructor(
    private readonly ask: () => Promise<void>,
    private readonly report: (problem: string) => void,
  ) {}

  async refresh(): Promise<void> {
    this.isDue = true;
    if (this.isAsking) return;
    this.isAsking = true;
    while (this.isDue) {
      this.isDue = false;
      this.report(await this.ask().then(() => "", reasonOf));
    }
    this.isAsking = false;
  }
}

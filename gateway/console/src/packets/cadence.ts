const slotsKept = 5;

/** The rule of gateway/io/cadence.hpp, run over past points, since the period then may not have been the present one. */
export class Cadence {
  private readonly gaps: number[] = [];
  private slotLength = 0;
  private longest = 0;

  /** `patience` is the step, in seconds, beyond which the next point is overdue. */
  constructor(public patience: number) {}

  note(step: number): void {
    this.slotLength += step;
    this.longest = Math.max(this.longest, step);
    if (this.slotLength < 1) return;
    if (this.gaps.push(this.longest) > slotsKept) this.gaps.shift();
    this.slotLength = this.longest = 0;
    this.patience = 2.5 * ([...this.gaps].sort((a, b) => b - a)[this.gaps.length >> 1] ?? 0) + 1;
  }
}

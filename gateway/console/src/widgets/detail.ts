import { h, note } from "../dom";
import { reasonOf } from "../format";
import { Refusal } from "../gateway/api";
import type { PacketName, Status } from "../gateway/types";
import { currentRoute, type Route } from "../route";
import type { View } from "../view";

export interface Loaded {
  /** The same for as long as the view that is on show is still right. */
  version: string;
  make(replacesOutdated: boolean): View;
}

/** The side of a view that shows the chosen packet or command, once its definition has come. */
export class Detail implements View {
  readonly element = h("div", { class: "detail" });
  private content?: View;
  private version = "";
  private route?: Route;
  private status?: Status;
  private loads = 0;
  private failed = false;

  constructor(
    private readonly invitation: string,
    private readonly fetch: (name: PacketName) => Promise<Loaded>,
  ) {}

  navigate(route: Route): void {
    const isSame = route.target === this.route?.target && route.packet === this.route.packet;
    this.route = route;
    if (isSame) {
      this.content?.navigate?.(route);
      return;
    }
    this.say(route.packet ? "Loading…" : this.invitation);
    this.reload();
  }

  update(status: Status | undefined): void {
    this.status = status;
    this.content?.update(status);
    if (status && this.failed) this.reload();
  }

  reload(): void {
    if (this.route?.packet) void this.load(this.route);
  }

  close(): void {
    this.loads++;
    this.failed = false;
    this.content?.close?.();
    this.content = undefined;
  }

  private async load({ target, packet }: Route): Promise<void> {
    const load = ++this.loads;
    this.failed = false;
    try {
      const loaded = await this.fetch({ target_name: target, packet_name: packet });
      if (load !== this.loads || (this.content && loaded.version === this.version)) return;
      const replacesOutdated = this.content !== undefined;
      this.close();
      this.version = loaded.version;
      this.content = loaded.make(replacesOutdated);
      this.element.replaceChildren(this.content.element);
      this.content.navigate?.(currentRoute());
      this.content.update(this.status);
    } catch (error) {
      if (load !== this.loads) return;
      if (error instanceof Refusal || !this.content) this.say(reasonOf(error));
      this.failed = true;
    }
  }

  private say(text: string): void {
    this.close();
    this.element.replaceChildren(h("div", { class: "panel blank" }, note(text)));
  }
}

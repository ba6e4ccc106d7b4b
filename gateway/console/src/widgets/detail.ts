import { h, note } from "../dom";
import { reasonOf } from "../format";
import { call } from "../gateway/api";
import type { Definition, Status } from "../gateway/types";
import type { Route } from "../route";
import type { View } from "../view";

/** The side of a view that shows the chosen packet or command, once its definition has come. */
export class Detail implements View {
  readonly element = h("div", { class: "detail" });
  private content?: View;
  private route?: Route;
  private status?: Status;
  private loads = 0;
  private failed = false;

  constructor(
    private readonly kind: "telemetry" | "command",
    private readonly invitation: string,
    private readonly make: (definition: Definition) => View,
  ) {}

  navigate(route: Route): void {
    const isSame = route.target === this.route?.target && route.packet === this.route.packet;
    this.route = route;
    if (isSame) {
      this.content?.navigate?.(route);
      return;
    }
    this.close();
    this.say(route.packet ? "Loading…" : this.invitation);
    if (route.packet) void this.load(route);
  }

  update(status: Status | undefined): void {
    this.status = status;
    this.content?.update(status);
    if (status && this.failed && this.route) void this.load(this.route);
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
      const definition = await call("definition", { kind: this.kind, target_name: target, packet_name: packet });
      if (load !== this.loads || !this.route) return;
      this.content = this.make(definition);
      this.element.replaceChildren(this.content.element);
      this.content.navigate?.(this.route);
      this.content.update(this.status);
    } catch (error) {
      if (load !== this.loads) return;
      this.failed = true;
      this.say(reasonOf(error));
    }
  }

  private say(text: string): void {
    this.element.replaceChildren(h("div", { class: "panel blank" }, note(text)));
  }
}

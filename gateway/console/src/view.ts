import type { Status } from "./gateway/types";
import type { Route } from "./route";

export interface View {
  readonly element: HTMLElement;
  /** The route has changed, but not to another view. */
  navigate?(route: Route): void;
  /** Called about once a second; with nothing while the gateway is lost. */
  update(status: Status | undefined): void;
  close?(): void;
}

import type { Catalog, Status } from "./gateway/types";
import type { Route } from "./route";

export interface View {
  readonly element: HTMLElement;
  /** The route has changed, but not to another view. */
  navigate?(route: Route): void;
  /** Called about once a second; with nothing while the gateway is lost. */
  update(status: Status | undefined): void;
  /** The definitions have been reloaded. What they have not changed stays as it is. */
  reload?(catalog: Catalog): void;
  close?(): void;
}

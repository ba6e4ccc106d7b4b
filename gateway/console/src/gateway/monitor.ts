import { reasonOf } from "../format";
import { call, forgetToken, Refusal } from "./api";
import { setClock } from "./clock";
import type { Catalog, Status } from "./types";

const periodMs = 1000;
const patienceSeconds = 3;

export interface Observer {
  heard(status: Status, catalog: Catalog): void;
  lost(refusal: string | undefined): void;
  /** Resolves once there is a new token. */
  logIn(): Promise<void>;
}

/** Polls the gateway for as long as the page is open. */
export async function monitor(observer: Observer): Promise<never> {
  let catalog: Catalog | undefined;
  let catalogKey = "";
  for (;;) {
    const pause = new Promise((resolve) => setTimeout(resolve, periodMs));
    try {
      const status = await call("status", {}, patienceSeconds);
      setClock(status.time);
      const key = `${status.id} ${status.catalog_id}`;
      if (!catalog || key !== catalogKey) catalog = await call("catalog", {});
      catalogKey = key;
      observer.heard(status, catalog);
    } catch (error) {
      if (error instanceof Refusal && error.status === 401) {
        forgetToken();
        await observer.logIn();
        continue;
      }
      observer.lost(error instanceof Refusal ? reasonOf(error) : undefined);
    }
    await pause;
  }
}

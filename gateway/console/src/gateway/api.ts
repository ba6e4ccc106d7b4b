import { parseExactly, stringifyExactly } from "./json";
import type { Calls } from "./types";

const tokenKey = "groundgate-token";
const logOuts = new BroadcastChannel("groundgate-log-out");

/** An answer that says no, as opposed to no answer. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function token(): string | undefined {
  return sessionStorage.getItem(tokenKey) ?? undefined;
}

export function forgetToken(): void {
  sessionStorage.removeItem(tokenKey);
}

function errorIn(text: string): string | undefined {
  try {
    return (JSON.parse(text) as { error?: string }).error;
  } catch {
    return undefined;
  }
}

async function post(path: string, body: object, seconds: number, authorization = token()): Promise<string> {
  let response: Response;
  let text: string;
  try {
    response = await fetch(path, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...(authorization && { Authorization: authorization }) },
      body: stringifyExactly(body),
      signal: AbortSignal.timeout(seconds * 1000),
    });
    text = await response.text();
  } catch {
    throw new Error("The gateway did not answer");
  }
  if (!response.ok) throw new Refusal(response.status, errorIn(text) ?? `The answer was HTTP ${response.status}`);
  return text;
}

export async function call<Name extends keyof Calls>(name: Name, body: Calls[Name][0], seconds = 15) {
  return parseExactly(await post(`/api/${name}`, body, seconds)) as Calls[Name][1];
}

/** A browser repeats a request by itself if a reused connection drops. This tells a repeat from a new one. */
export function newNonce(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

export async function logIn(password: string): Promise<void> {
  sessionStorage.setItem(tokenKey, (await post("/openc3-api/auth/verify", { password }, 15)).trim());
  isLogOutWanted = false;
}

let isLogOutWanted = false;

/** By the operator's own choice, since the last log-in. */
export function hasLoggedOut(): boolean {
  return isLogOutWanted;
}

/** Until the gateway has heard, the token would still work for anyone who has it. */
async function endToken(): Promise<void> {
  const ended = token();
  isLogOutWanted = true;
  forgetToken();
  while (ended !== undefined) {
    try {
      await post("/api/log_out", {}, 15, ended);
      return;
    } catch {
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}

/** This browser's other tabs log out too, though they may have tokens of their own. */
export function logOut(): void {
  logOuts.postMessage("");
  void endToken();
}

logOuts.onmessage = () => void endToken();

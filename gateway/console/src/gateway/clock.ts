let offset = 0;

/** Ages are judged by the gateway's clock, since the browser's may be wrong. */
export function setClock(gatewayTime: number): void {
  offset = gatewayTime - performance.now() / 1000;
}

export function now(): number {
  return offset + performance.now() / 1000;
}

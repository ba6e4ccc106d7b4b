import { token } from "./api";
import { parseExactly } from "./json";
import type { PacketQuality, Values } from "./types";

const intervalSeconds = 0.2;
/** The gateway sends the quality every second. */
const longestSilenceMs = 10000;

type Subscription = { packets: string[] } | { items: string[] };
type Message =
  | { type: "packet" | "items" | "quality"; values?: Values; quality: PacketQuality | null }
  | { type: "error"; message: string }
  | { type: "subscribed" };

/** The live values of one packet. It has its own socket, so no other packet's can be taken for them. */
export class Feed {
  /** Why values are not arriving, or empty. */
  problem = "";
  private socket?: WebSocket;
  private subscription?: Subscription;

  private heardAt = 0;

  /** A change of quality may come with no values. */
  constructor(private readonly onNews: (quality: PacketQuality, values?: Values) => void) {}

  subscribe(subscription: Subscription): void {
    this.subscription = subscription;
    if (this.socket?.readyState === WebSocket.OPEN) this.request();
    this.keepOpen();
  }

  keepOpen(): void {
    if (this.socket && performance.now() - this.heardAt > longestSilenceMs) this.close();
    if (this.socket || !this.subscription) return;
    this.heardAt = performance.now();
    this.socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/api/live`);
    this.socket.onopen = () => this.request();
    this.socket.onmessage = (event: MessageEvent<string>) => this.receive(parseExactly(event.data) as Message);
    this.socket.onclose = () => this.close();
  }

  close(): void {
    this.problem ||= "Live values are interrupted";
    if (!this.socket) return;
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
    this.socket = undefined;
  }

  private request(): void {
    this.socket?.send(
      JSON.stringify({ token: token(), interval: intervalSeconds, quality: true, ...this.subscription }),
    );
  }

  private receive(message: Message): void {
    this.heardAt = performance.now();
    if (message.type === "subscribed") {
      this.problem = "";
    } else if (message.type === "error") {
      this.problem = message.message;
      this.close();
    } else if (message.quality) {
      this.onNews(message.quality, message.values);
    }
  }
}

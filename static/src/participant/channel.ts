import { sleep } from "../dom";
import type { Reply, Request } from "../protocol";

const PATIENCE_MS = 10_000;

/** A socket that asks until it is answered. Every request is safe to repeat, so it repeats on any doubt. */
export class Channel {
  private socket: WebSocket | null = null;

  constructor(
    private readonly url: string,
    private readonly onTrouble: (troubled: boolean) => void,
  ) {}

  async ask(request: Request): Promise<Reply> {
    for (let failures = 0; ; failures++) {
      const reply = await this.exchange(JSON.stringify(request));
      this.onTrouble(!reply);
      if (reply) return reply;
      this.close();
      // The jitter keeps a crowd from reconnecting all at once after a restart.
      await sleep(Math.min(250 * 2 ** failures, 3000) * (0.5 + Math.random() / 2));
    }
  }

  close(): void {
    this.socket?.close();
    this.socket = null;
  }

  private exchange(message: string): Promise<Reply | null> {
    if (this.socket?.readyState !== WebSocket.OPEN) this.socket = new WebSocket(this.url);
    const socket = this.socket;
    return new Promise((resolve) => {
      const timer = setTimeout(() => settle(null), PATIENCE_MS);
      const settle = (reply: Reply | null) => {
        clearTimeout(timer);
        resolve(reply?.type === "retry" ? null : reply);
      };
      socket.onmessage = (event: MessageEvent<string>) => settle(JSON.parse(event.data) as Reply);
      socket.onclose = () => settle(null);
      if (socket.readyState === WebSocket.OPEN) socket.send(message);
      else socket.onopen = () => socket.send(message);
    });
  }
}

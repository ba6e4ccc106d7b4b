"""A TCP proxy in front of Redis, which can cut a connection at a chosen moment."""

import contextlib
import queue
import socket
import threading

from harness import HOST, PATIENCE


class Proxy:
    def __init__(self, redis):
        self.redis_port, self.trap, self.caught = redis.port, None, queue.Queue()
        self.listener = socket.create_server((HOST, 0))
        self.url = redis.url.replace(f":{redis.port}", f":{self.listener.getsockname()[1]}")
        self.sockets = [self.listener]
        threading.Thread(target=self.accept, daemon=True).start()

    def cut_at(self, word):
        """The next data with `word` in it is held back, and its client cut off. Redis's side stays open."""
        self.trap = word

    def wait_for_cut(self):
        """Returns a function that delivers the held data after all, and returns once Redis has dealt with it."""
        server, held, drained = self.caught.get(timeout=PATIENCE)

        def deliver():
            with contextlib.suppress(OSError):
                server.sendall(held + b"QUIT\r\n")
            assert drained.wait(PATIENCE)

        return deliver

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                server, drained = socket.socket(), threading.Event()
                if server.connect_ex((HOST, self.redis_port)):
                    client.close()
                    server.close()
                    continue
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self.sockets.append(end)
                for pump in (self.pass_requests, self.pass_replies):
                    threading.Thread(target=pump, args=(client, server, drained), daemon=True).start()

    def pass_requests(self, client, server, drained):
        with contextlib.suppress(OSError):
            while data := client.recv(1 << 20):
                if self.trap and self.trap in data:
                    self.trap = None
                    self.caught.put((server, data, drained))
                    client.shutdown(socket.SHUT_RDWR)
                    return
                server.sendall(data)
        with contextlib.suppress(OSError):
            server.shutdown(socket.SHUT_RDWR)

    def pass_replies(self, client, server, drained):
        with contextlib.suppress(OSError):
            while data := server.recv(1 << 20):
                with contextlib.suppress(OSError):
                    client.sendall(data)
        with contextlib.suppress(OSError):
            client.shutdown(socket.SHUT_RDWR)
        drained.set()

    def close(self):
        for end in self.sockets:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()

import contextlib
import socket
import threading


class Wire:
    """The network between a browser and the site, as a relay on loopback that a test can cut or half cut."""

    def __init__(self, site):
        self.target = ("127.0.0.1", int(site.port))
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        self.down = self.loses_replies = False
        self.open = []
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.down = True
        while self.open:
            with contextlib.suppress(OSError), self.open.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def mend(self):
        self.down = self.loses_replies = False

    def close(self):
        self.cut()
        self.listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                browser, _ = self.listener.accept()
                if self.down:
                    browser.close()
                    continue
                server = socket.create_connection(self.target)
                self.open += [browser, server]
                for ends in ((browser, server, False), (server, browser, True)):
                    threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, source, sink, replies):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if not (replies and self.loses_replies):
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

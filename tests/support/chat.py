"""A stand-in for an OpenAI-compatible server, on loopback, for what a real one will not do on demand."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ChatServer(ThreadingHTTPServer):
    """`answer` takes a request's text and gives the reply, or (status, body, headers)."""

    request_queue_size = 128

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.requests = answer, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def completion(text, ending="stop"):
    return {"choices": [{"index": 0, "finish_reason": ending, "message": {"role": "assistant", "content": text}}]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        content = request["messages"][0]["content"]
        parts = [{"text": content}] if isinstance(content, str) else content
        request["text"] = "".join(part.get("text", "") for part in parts)
        request["pictures"] = [part["image_url"]["url"] for part in parts if "image_url" in part]
        self.server.requests.append(request | {"key": self.headers["Authorization"]})
        reply = self.server.answer(request["text"])
        status, body, headers = (200, completion(reply), {}) if isinstance(reply, str) else reply
        sent = json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json", "Content-Length": len(sent)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(sent)

    def log_message(self, *_):
        pass

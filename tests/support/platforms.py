"""Prolific and SONA as their documentation describes them, on loopback."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.prolific import ROUTES, STUDY_ID, Prolific, Refusal, find_route

TOKEN = "a-very-secret-platform-token"
KEYS = "/.well-known/study/jwks.json"
MAINTENANCE = "<html><h1>We will be back soon</h1></html>"
FAULTS = ["refuse", "fail", "hang", "html"]
SONA_REPLY = """<WebstudyCreditResponse xmlns="http://tempuri.org/"><WebstudyCreditResult xmlns:a="urn:sona">
<a:Errors>{errors}</a:Errors><a:Result>{result}</a:Result></WebstudyCreditResult></WebstudyCreditResponse>"""


class Call(NamedTuple):
    method: str
    route: str
    query: dict
    body: Any
    status: int
    reply: Any


def new_key():
    return jwt.PyJWK(jwt.algorithms.RSAAlgorithm.to_jwk(rsa.generate_private_key(65537, 2048), as_dict=True), "RS256")


class Platforms(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.key = f"http://127.0.0.1:{self.server_port}", new_key()
        self.settings = {"PROLIFIC_API_URL": self.url, "PROLIFIC_APP_URL": self.url, "SONA_URL": self.url}
        self.lock, self.over = threading.Lock(), threading.Event()
        self.reset()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self):
        self.over.set()  # ends the calls that hang
        self.prolific, self.over = Prolific(self.url), threading.Event()
        self.credited, self.exits, self.calls = [], [], []
        # Given a call's method and route, it may wait, and may name one of FAULTS. "refuse" and "html" do nothing;
        # "fail", "hang" and "hang up" do what was asked and then lose the answer; "drop" hangs up without doing it.
        self.fault = lambda method, route: None

    def fail(self, route, how, method=None):
        self.fault = lambda asked, where: how if where == route and method in (None, asked) else None

    def mend(self):
        self.fault = lambda method, route: None

    def entry(self, study_url, name, key=None, **claims):
        self.prolific.submit(name)
        query = {"PROLIFIC_PID": f"pid{name}", "STUDY_ID": STUDY_ID, "SESSION_ID": f"session{name}"}
        usual = {"iss": "https://www.prolific.com", "sub": f"session{name}", "aud": study_url, "exp": time.time() + 120}
        signed = usual | {"prolific": query | {"workspace_id": "workspace1"}} | claims
        query["prolific_token"] = jwt.encode(signed, key or self.key, "RS256", {"kid": "one"})
        return f"{study_url}?{urlencode(query)}"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *ignored):
        pass

    def handle_call(self):
        mock, address, over = self.server, urlsplit(self.path), self.server.over
        query = dict(parse_qsl(address.query))
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        route = address.path
        with suppress(Refusal):
            route, _ = find_route(self.command, address.path)
        fault = mock.fault(self.command, route)
        if fault == "refuse":
            return self.reply(400, json.dumps(Refusal({"non_field_errors": ["Not today."]}).body))
        if fault == "html":
            return self.reply(200, MAINTENANCE)
        if fault == "drop":
            return None
        with mock.lock:
            if address.path.startswith("/api/v1/"):
                status, reply = self.api(address.path, query, body)
                mock.calls.append(Call(self.command, route, query, body, status, json.loads(text := json.dumps(reply))))
            else:
                status, text = 200, self.page(address.path, query)
        if fault == "hang":
            over.wait(30)
        elif fault != "hang up":
            self.reply(*((502, MAINTENANCE) if fault == "fail" else (status, text)))

    do_GET = do_POST = do_PATCH = do_DELETE = handle_call

    def api(self, path, query, body):
        try:
            if self.headers["Authorization"] != f"Token {TOKEN}":
                raise Refusal(f"{self.headers['Authorization']} is not valid", 403)
            route, ids = find_route(self.command, path)
            answer, status = ROUTES[self.command, route]
            return status, answer(self.server.prolific, query if self.command == "GET" else body, *ids)
        except Refusal as refusal:
            return refusal.status, refusal.body

    def page(self, path, query):
        mock = self.server
        if path == KEYS:
            public = jwt.algorithms.RSAAlgorithm.to_jwk(mock.key.key.public_key(), as_dict=True)
            return json.dumps({"keys": [public | {"kid": "one", "use": "sig", "alg": "RS256"}]})
        if path == "/submissions/complete":
            mock.exits.append(query["cc"])
            return "Submission received"
        if path != "/services/SonaAPI.svc/WebstudyCredit":
            return ""
        if (query["credit_token"], query["experiment_id"]) != (TOKEN, "12"):
            return SONA_REPLY.format(errors=f"Invalid token {query['credit_token']}", result="")
        if query["survey_code"] in mock.credited:
            return SONA_REPLY.format(errors="Participant has already been credited for this study", result="")
        mock.credited.append(query["survey_code"])
        return SONA_REPLY.format(errors="", result="<a:credit_status>G</a:credit_status>")

    def reply(self, status, text):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(text.encode())

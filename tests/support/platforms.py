"""Prolific and SONA as their documentation describes them, on loopback."""

import json
import threading
import time
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

TOKEN = "a-very-secret-platform-token"
STUDY_ID = "prolificstudy1"
PAGE_SIZE = 2
SONA_REPLY = """<WebstudyCreditResponse xmlns="http://tempuri.org/"><WebstudyCreditResult xmlns:a="urn:sona">
<a:Errors>{errors}</a:Errors><a:Result>{result}</a:Result></WebstudyCreditResult></WebstudyCreditResponse>"""


def new_key():
    return jwt.PyJWK(jwt.algorithms.RSAAlgorithm.to_jwk(rsa.generate_private_key(65537, 2048), as_dict=True), "RS256")


class Platforms(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.key = f"http://127.0.0.1:{self.server_port}", new_key()
        self.settings = {"PROLIFIC_API_URL": self.url, "PROLIFIC_APP_URL": self.url, "SONA_URL": self.url}
        self.reset()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self):
        self.submissions, self.prepared, self.paid, self.credited, self.exits = {}, {}, [], [], []
        self.on_pay = lambda: 202  # the status to answer with, or None to hang up; all but a 4xx have paid
        self.next_page = f"{self.url}/api/v1/studies/{STUDY_ID}/submissions/"

    def submit(self, name, status="ACTIVE"):
        self.submissions[f"session{name}"] = {"id": f"session{name}", "participant_id": f"pid{name}", "status": status}

    def entry(self, study_url, name, key=None, **claims):
        self.submit(name)
        usual = {"iss": "https://www.prolific.com", "sub": f"session{name}", "aud": study_url, "exp": time.time() + 120}
        token = jwt.encode(usual | claims, key or self.key, "RS256", {"kid": "one"})
        query = {
            "PROLIFIC_PID": f"pid{name}",
            "STUDY_ID": STUDY_ID,
            "SESSION_ID": f"session{name}",
            "prolific_token": token,
        }
        return f"{study_url}?{urlencode(query)}"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *ignored):
        pass

    def reply(self, status, content):
        self.send_response(status)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())

    def do_GET(self):
        mock, address = self.server, urlsplit(self.path)
        query = {key: values[0] for key, values in parse_qs(address.query).items()}
        if address.path == "/.well-known/study/jwks.json":
            public = jwt.algorithms.RSAAlgorithm.to_jwk(mock.key.key.public_key(), as_dict=True)
            return self.reply(200, {"keys": [public | {"kid": "one", "use": "sig", "alg": "RS256"}]})
        if address.path == "/submissions/complete":
            mock.exits.append(query["cc"])
            return self.reply(200, "Submission received")
        if address.path == "/services/SonaAPI.svc/WebstudyCredit":
            if (query["credit_token"], query["experiment_id"]) != (TOKEN, "12"):
                return self.reply(200, SONA_REPLY.format(errors=f"Invalid token {query['credit_token']}", result=""))
            mock.credited.append(query["survey_code"])
            return self.reply(200, SONA_REPLY.format(errors="", result="<a:credit_status>G</a:credit_status>"))
        if self.headers["Authorization"] != f"Token {TOKEN}":
            return self.reply(401, {"error": f"{self.headers['Authorization']} is not valid"})
        page = int(query.get("page", 1))
        rows = list(mock.submissions.values())[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
        if address.path != f"/api/v1/studies/{STUDY_ID}/submissions/" or (page > 1 and not rows):
            return self.reply(404, {})
        return self.reply(200, {"results": rows, "_links": {"next": {"href": f"{mock.next_page}?page={page + 1}"}}})

    def do_POST(self):
        mock, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])) or "{}")
        if self.headers["Authorization"] != f"Token {TOKEN}":
            return self.reply(401, {})
        if self.path == "/api/v1/submissions/bulk-approve/":
            for submission in body["submission_ids"]:
                mock.submissions[submission]["status"] = "APPROVED"
            return self.reply(200, '"The request to bulk approve has been made"')
        if self.path == "/api/v1/submissions/bonus-payments/":
            lines = [line.split(",") for line in body["csv_bonuses"].splitlines()]
            bonuses = [(who, int(100 * Decimal(amount))) for who, amount in lines]
            if len(bonuses) > 200 or not all(cents and who in mock.submissions for who, cents in bonuses):
                return self.reply(400, {})
            mock.prepared[name := f"payment{len(mock.prepared)}"] = bonuses
            amount = sum(cents for _, cents in bonuses)
            return self.reply(
                201, {"id": name, "amount": amount, "fees": amount // 3, "total_amount": amount + amount // 3}
            )
        bonuses = mock.prepared[self.path.removeprefix("/api/v1/bulk-bonus-payments/").removesuffix("/pay/")]
        status = mock.on_pay()
        if status is None or status // 100 != 4:
            mock.paid += bonuses
        return status and self.reply(status, {})

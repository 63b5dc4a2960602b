"""A turnguard hook that keeps card numbers out of tool calls. Run: python3 dlp.py PORT"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

CARD = re.compile(r"\b(?:\d{4}[ -]?){3}\d{4}\b")


def decide(question: dict[str, Any]) -> dict[str, Any]:
    reply = question["reply"]
    leaks = [call for call in reply["calls"] if CARD.search(json.dumps(call["args"]))]
    if leaks:
        return {"calls": [{"id": call["id"], "action": "deny", "reason": "It holds a card number."} for call in leaks]}
    if CARD.search(reply["text"]):
        return {"findings": [{"rule": "card_number", "message": "The answer shows a card number."}]}
    return {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps(decide(question)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    print(f"http://127.0.0.1:{server.server_port}/check", flush=True)
    server.serve_forever()

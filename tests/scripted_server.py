"""An OpenAI-compatible server on loopback whose replies are scripted. It never navigates."""

import json
import re
import threading
import time
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """A response other than a plain completion. Status 0 drops the connection."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)
    drip: float = 0
    """Seconds between the bytes of the response, headers included."""


def text_of(request):
    contents = [message["content"] for message in request["messages"]]
    return "\n".join(each if isinstance(each, str) else each[0]["text"] for each in contents)


def completion(content, finish_reason="stop", usage=None, **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    return Raw(200, {"choices": [choice], "usage": usage})


def error(status, message="", headers=None, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers or {})


def in_turn(*replies):
    """A script that gives these replies in order, and then the last one for ever."""
    waiting = list(replies)
    return lambda _: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def reference_walker(episodes):
    """A script that reads the instruction and position from a prompt, and knows the way."""
    paths = defaultdict(list)
    for episode in episodes:
        paths[episode.instruction].append(episode.path)

    def script(request):
        prompt = text_of(request)
        instruction = re.search(r"^Instruction: (.*)$", prompt, re.MULTILINE)
        here = re.search(r"^You are now at viewpoint (.+?):", prompt, re.MULTILINE)
        if not instruction or not here:
            return "Is there a door?"
        path = next(each for each in paths[instruction[1]] if here[1] in each)
        ahead = [*path[path.index(here[1]) + 1 :], "finished"]
        return f"Thought: I follow the instruction.\nAction: {ahead[0]}"

    return script


def wanderer(request):
    """A script that picks among the offered options by a hash of the prompt."""
    options = request["response_format"]["json_schema"]["schema"]["properties"]["action"]["enum"]
    return f"Action: {options[zlib.crc32(text_of(request).encode()) % len(options)]}"


class ScriptedServer(ThreadingHTTPServer):
    """`script` maps a request's body to a reply's text, or to a `Raw`. Use it in a `with`."""

    request_queue_size = 256

    def __init__(self, script, delay=0.0, keep_requests=True, pages=None):
        """`pages` has the JSON that a GET gives, by path."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.delay, self.keep_requests = script, delay, keep_requests
        self.requests, self.keys, self.paths, self.pages = [], set(), set(), pages or {}
        self.last_headers = {}
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.flags = ["--model", "openai/scripted", "--base-url", self.url]
        self.arguments = {"model": "openai/scripted", "base_url": self.url}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients that are killed on purpose leave broken pipes."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        page = self.server.pages.get(self.path)
        self._send(Raw(200, page) if page else Raw(404, "404 page not found"))

    def do_POST(self):
        self.server.paths.add(self.path)
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.keep_requests:
            self.server.requests.append(request)
        self.server.keys.add(self.headers.get("Authorization"))
        self.server.last_headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.script(request)
        time.sleep(self.server.delay)
        if isinstance(reply, str):
            counts = len(text_of(request)) // 4, len(reply) // 4
            reply = completion(
                reply, usage={"prompt_tokens": counts[0], "completion_tokens": counts[1]}
            )
        self._send(reply)

    def _send(self, reply):
        if reply.status == 0:
            self.close_connection = True
            return
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        if reply.drip:
            for byte in b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body):
                self.wfile.write(bytes([byte]))
                time.sleep(reply.drip)
            return
        self.send_response(reply.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (headers | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass

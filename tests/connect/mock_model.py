"""A model on loopback that speaks Anthropic's, OpenAI's and Google's protocols, and keeps the requests that it gets."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REPLY = "Very well."


def anthropic(tool, arguments, id):
    if tool:
        part = {"type": "tool_use", "id": f"toolu_{id}", "name": f"mcp__memory-pipeline__{tool}", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    else:
        part, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": REPLY}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": part},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if tool else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(tool, arguments, id):
    call = {"call_id": id, "namespace": "mcp__memory_pipeline", "name": tool, "arguments": json.dumps(arguments)}
    reply = {"id": id, "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]}
    item = call | {"type": "function_call"} if tool else reply | {"type": "message"}
    return [{"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": {"id": id}}]


def google(tool, arguments, id):
    part = {"functionCall": {"name": f"mcp_memory-pipeline_{tool}", "args": arguments}} if tool else {"text": REPLY}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        protocols = {"/v1/messages": anthropic, "/v1/responses": openai, ":streamGenerateContent": google}
        path = self.path.partition("?")[0]
        if not (protocol := next((each for ending, each in protocols.items() if path.endswith(ending)), None)):
            self.send_error(404)
            return
        tool, arguments = None, None
        if request.get("tools"):  # The others ask for a title or the like.
            self.server.requests.append(json.dumps(request))
            tool, arguments = self.server.calls.pop(0) if self.server.calls else (None, None)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in protocol(tool, arguments, uuid.uuid4().hex):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


@contextmanager
def mock_model():
    """It answers with the next of `calls`, each a tool's name and its arguments, and after those with plain text."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.calls, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

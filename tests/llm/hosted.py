"""Stand-ins for the hosted APIs. Each calls a tool, and answers only if its reasoning comes back."""

import json
import struct
import zlib

from tests.support.llm import pieces
from tests.support.server import Response

ARGUMENTS = {"query": "Tromsø"}
TEXT = "It is Oslo, in Norway."
SIGNATURE = "c2lnbmVk"
DETAILS = {"type": "reasoning.encrypted", "data": SIGNATURE, "id": "r1", "format": "google-gemini-v1", "index": 0}


def events(*sent):
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in sent)
    return Response(body.encode(), headers={"content-type": "text/event-stream"})


def rejected(message):
    return Response({"error": {"message": message, "code": 400}}, 400)


def chunks(*deltas, finish="stop", usage=None):
    head = {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "m", "provider": "Someone"}
    usage = usage or {"prompt_tokens": 30, "completion_tokens": 7, "total_tokens": 37}
    last = {"index": 0, "delta": {}, "finish_reason": finish, "native_finish_reason": finish}
    sent = [head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    return events(*sent, head | {"choices": [last], "usage": usage})


def completion(text, finish="stop", usage=None, **fields):
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **fields}, "finish_reason": finish}
    usage = usage or {"prompt_tokens": 30, "completion_tokens": 7, "total_tokens": 37}
    return {"id": "c1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}


def _chat(request, thought, is_returned, **of_call):
    turns = [message for message in request.json()["messages"] if message["role"] == "assistant"]
    if not turns:
        function = {"name": "search", "arguments": json.dumps(ARGUMENTS)}
        call = {"index": 0, "id": "call_1", "type": "function", "function": function, **of_call}
        return chunks({"role": "assistant", **thought}, {"tool_calls": [call]}, finish="tool_calls")
    if not is_returned(turns[0]):
        return rejected("The model's own thinking must be passed back.")
    return chunks(*({"content": piece} for piece in pieces(TEXT)))


def deepseek(request):
    return _chat(request, {"reasoning_content": "Hm."}, lambda turn: turn.get("reasoning_content") == "Hm.")


def openrouter(request):
    return _chat(request, {"reasoning_details": [DETAILS]}, lambda turn: turn.get("reasoning_details") == [DETAILS])


def gemini_by_chat(request):
    extra = {"google": {"thought_signature": SIGNATURE}}
    return _chat(request, {}, lambda turn: turn["tool_calls"][0].get("extra_content") == extra, extra_content=extra)


def gemini(request):
    def reply(parts, **ending):
        usage = {"promptTokenCount": 30, "candidatesTokenCount": 3, "thoughtsTokenCount": 4, "totalTokenCount": 37}
        return {"candidates": [{"content": {"role": "model", "parts": parts}, **ending}], "usageMetadata": usage}

    turns = [content for content in request.json()["contents"] if content["role"] == "model"]
    if not turns:
        call = {"functionCall": {"name": "search", "args": ARGUMENTS}, "thoughtSignature": SIGNATURE}
        return events(reply([call], finishReason="STOP"))
    if turns[0]["parts"][0].get("thoughtSignature") != SIGNATURE:
        return rejected("Function call is missing a thought_signature in functionCall parts.")
    return events(reply([{"text": TEXT[:5]}]), reply([{"text": TEXT[5:]}], finishReason="STOP"))


def responses(request):
    body = request.json()
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": body["model"], "output": []}
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}
    call = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "search", "arguments": ""}
    text = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": []}
    if not any(item.get("type") == "function_call_output" for item in body["input"]):
        written = json.dumps(ARGUMENTS)
        steps = [
            ("output_item.added", {"output_index": 0, "item": thought}),
            ("output_item.done", {"output_index": 0, "item": thought}),
            ("output_item.added", {"output_index": 1, "item": call}),
            ("function_call_arguments.delta", {"output_index": 1, "item_id": "fc_1", "delta": written}),
            ("output_item.done", {"output_index": 1, "item": call | {"arguments": written}}),
        ]
    elif not any(item.get("encrypted_content") == SIGNATURE for item in body["input"]):
        return rejected("Item 'fc_1' of type 'function_call' was provided without its required 'reasoning' item.")
    else:
        place = {"output_index": 0, "item_id": "msg_1", "content_index": 0, "logprobs": []}
        steps = [("output_item.added", {"output_index": 0, "item": text})]
        steps += [("output_text.delta", place | {"delta": piece}) for piece in pieces(TEXT)]
    usage = {"input_tokens": 30, "output_tokens": 7, "total_tokens": 37, "input_tokens_details": {"cached_tokens": 20}}
    usage["output_tokens_details"] = {"reasoning_tokens": 4}
    steps = [("created", {"response": head | {"status": "in_progress"}}), *steps]
    steps += [("completed", {"response": head | {"status": "completed", "usage": usage}})]
    return events(
        *({"type": f"response.{kind}", "sequence_number": at, **rest} for at, (kind, rest) in enumerate(steps))
    )


def bedrock(request):
    first = {"contentBlockIndex": 0}
    if len(request.json()["messages"]) == 1:
        steps = [
            ("contentBlockStart", first | {"start": {"toolUse": {"toolUseId": "call_1", "name": "search"}}}),
            ("contentBlockDelta", first | {"delta": {"toolUse": {"input": json.dumps(ARGUMENTS)}}}),
        ]
    else:
        steps = [("contentBlockDelta", first | {"delta": {"text": piece}}) for piece in pieces(TEXT)]
    stop = "tool_use" if steps[0][0] == "contentBlockStart" else "end_turn"
    usage = {"usage": {"inputTokens": 30, "outputTokens": 7, "totalTokens": 37}, "metrics": {"latencyMs": 1}}
    steps = [("messageStart", {"role": "assistant"}), *steps, ("contentBlockStop", first)]
    steps += [("messageStop", {"stopReason": stop}), ("metadata", usage)]
    return Response(b"".join(_frame(*step) for step in steps))


def _frame(kind, event):
    """AWS's event stream: two lengths, headers and a payload, with a checksum after the lengths and at the end."""
    named = {b":message-type": b"event", b":event-type": kind.encode()}
    headers = b"".join(
        bytes([len(name)]) + name + struct.pack(">BH", 7, len(text)) + text for name, text in named.items()
    )
    payload = json.dumps(event).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))

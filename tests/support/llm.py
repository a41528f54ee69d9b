"""A model's turn as each provider streams it, after their documentation."""

import json

from tests.support.server import Response

CHAT = {"ollama": "/api/chat", "openai": "/v1/chat/completions", "anthropic": "/v1/messages"}
THINKING = {"type": "thinking", "thinking": "Let me see.", "signature": "c2lnbmVk"}
_MESSAGE = {"id": "msg_1", "type": "message", "role": "assistant", "model": "tiny"}


def pieces(text, size=7):
    return [text[at : at + size] for at in range(0, len(text), size)]


def stream(provider, text="", calls=(), cut_off=False):
    """The body. A call is (name, arguments), where text as arguments is sent as it is."""
    events = list({"ollama": _ollama, "openai": _openai, "anthropic": _anthropic}[provider](text, calls, cut_off))
    lines = [json.dumps(event, ensure_ascii=False) for event in events]
    if provider == "ollama":
        return "".join(f"{line}\n" for line in lines).encode()
    if provider == "openai":
        return "".join(f"data: {line}\r\n\r\n" for line in [*lines, "[DONE]"]).encode()
    return "".join(f"event: {one['type']}\ndata: {line}\n\n" for one, line in zip(events, lines, strict=True)).encode()


def streamed(provider, text="", calls=(), cut_off=False):
    kind = "application/x-ndjson" if provider == "ollama" else "text/event-stream"
    return Response(stream(provider, text, calls, cut_off), headers={"content-type": kind})


def _written(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _ollama(text, calls, cut_off):
    for piece in pieces(text):
        yield {"message": {"role": "assistant", "content": piece}, "done": False}
    for at, (name, arguments) in enumerate(calls):
        call = {"function": {"index": at, "name": name, "arguments": arguments}}
        yield {"message": {"role": "assistant", "content": "", "tool_calls": [call]}, "done": False}
    reason = "length" if cut_off else "stop"
    yield {"message": {"content": ""}, "done": True, "done_reason": reason, "prompt_eval_count": 30, "eval_count": 7}


def _openai(text, calls, cut_off):
    deltas = [{"role": "assistant", "content": None}, *({"content": piece} for piece in pieces(text))]
    for at, (name, _) in enumerate(calls):
        deltas.append({"tool_calls": [{"index": at, "id": f"call_{at}", "function": {"name": name, "arguments": ""}}]})
    for at, (_, arguments) in enumerate(calls):
        deltas += [{"tool_calls": [{"index": at, "function": {"arguments": p}}]} for p in pieces(_written(arguments))]
    yield from ({"choices": [{"delta": delta, "finish_reason": None}]} for delta in deltas)
    yield {"choices": [{"delta": {}, "finish_reason": "length" if cut_off else "tool_calls" if calls else "stop"}]}
    yield {"choices": [], "usage": {"prompt_tokens": 30, "completion_tokens": 7}}


def _anthropic(text, calls, cut_off):
    usage = {"input_tokens": 4, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 6, "output_tokens": 1}
    yield {"type": "message_start", "message": _MESSAGE | {"content": [], "stop_reason": None, "usage": usage}}
    thought = [{"type": "thinking_delta", "thinking": piece} for piece in pieces(THINKING["thinking"])]
    blocks = [
        (
            {"type": "thinking", "thinking": "", "signature": ""},
            [*thought, {"type": "signature_delta", "signature": "c2lnbmVk"}],
        ),
        ({"type": "text", "text": ""}, [{"type": "text_delta", "text": piece} for piece in pieces(text)]),
    ]
    for at, (name, arguments) in enumerate(calls):
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces(_written(arguments))]
        blocks.append(({"type": "tool_use", "id": f"call_{at}", "name": name, "input": {}}, deltas))
    for at, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": at, "content_block": block}
        yield {"type": "ping"}
        yield from ({"type": "content_block_delta", "index": at, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": at}
    stop = "max_tokens" if cut_off else "tool_use" if calls else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 7}}
    yield {"type": "message_stop"}


def whole(provider, text, cut_off=False):
    if provider == "ollama":
        stop = "length" if cut_off else "stop"
        return {"message": {"content": text}, "done_reason": stop, "prompt_eval_count": 30, "eval_count": 7}
    if provider == "openai":
        choice = {"message": {"content": text}, "finish_reason": "length" if cut_off else "stop"}
        return {"choices": [choice], "usage": {"prompt_tokens": 30, "completion_tokens": 7}}
    blocks = [THINKING | {"thinking": '{"city": "Bergen"}'}, {"type": "text", "text": text}]
    stop = "max_tokens" if cut_off else "end_turn"
    return _MESSAGE | {"content": blocks, "stop_reason": stop, "usage": {"input_tokens": 30, "output_tokens": 7}}

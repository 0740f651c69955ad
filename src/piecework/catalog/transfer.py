"""A short account of a network library's failure."""


def cause_of(error: BaseException) -> str:
    if (reply := getattr(error, "response", None)) is not None:
        said = " ".join(reply.headers.get("X-Error-Message", "").split())
        return f"the host answered HTTP {reply.status_code}" + (f": {said[:200]!r}" if said else "")
    reason = getattr(error, "reason", None)
    cause = reason if isinstance(reason, Exception) else error
    kind = type(cause).__name__
    if "Timeout" in kind:
        return "no answer in time"
    if kind in ("IncompleteRead", "RemoteProtocolError", "ReadError", "ConnectionResetError"):
        return "the connection was cut short"
    return " ".join(str(getattr(cause, "strerror", None) or cause).split())[:120] or kind

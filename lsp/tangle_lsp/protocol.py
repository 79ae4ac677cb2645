"""Where we depart from pygls's handling of messages. It leaves some requests unanswered."""

from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol

_TEXT_SYNC = (lsp.TEXT_DOCUMENT_DID_OPEN, lsp.TEXT_DOCUMENT_DID_CHANGE, lsp.TEXT_DOCUMENT_DID_CLOSE)


class Protocol(LanguageServerProtocol):
    def _register_builtin_features(self) -> None:
        super()._register_builtin_features()  # type: ignore[no-untyped-call]
        # pygls's own documents split lines at U+2028, and take `c%3A` and `C:` for two drives.
        for method in _TEXT_SYNC:
            del self.fm.builtin_features[method]

    def structure_message(self, data: dict[str, Any]) -> Any:
        """This is called for every JSON object in a message, the outermost last."""
        if "jsonrpc" not in data or "method" not in data:
            return super().structure_message(data)
        try:
            return super().structure_message({"params": None, **data})
        except JsonRpcException:
            if "id" in data:
                reason = f"the parameters of {data['method']} are malformed"
                self._refuse(data["id"], lsp.ErrorCodes.InvalidParams, reason)
            raise

    def handle_message(self, message: Any) -> None:
        is_request = hasattr(message, "id") and hasattr(message, "method")
        if is_request and self._shutdown:
            self._refuse(message.id, lsp.ErrorCodes.InvalidRequest, "the server is shut down")
        elif is_request and self._workspace is None and message.method != lsp.INITIALIZE:
            self._refuse(message.id, lsp.ErrorCodes.ServerNotInitialized, "initialize comes first")
        else:
            super().handle_message(message)

    def _refuse(self, request: int | str, code: lsp.ErrorCodes, reason: str) -> None:
        self._send_response(request, error=lsp.ResponseError(code.value, reason))

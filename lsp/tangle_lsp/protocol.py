"""Where we depart from pygls's handling of messages."""

from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.protocol import LanguageServerProtocol

_TEXT_SYNC = (lsp.TEXT_DOCUMENT_DID_OPEN, lsp.TEXT_DOCUMENT_DID_CHANGE, lsp.TEXT_DOCUMENT_DID_CLOSE)


class Protocol(LanguageServerProtocol):
    def _register_builtin_features(self) -> None:
        super()._register_builtin_features()  # type: ignore[no-untyped-call]
        # pygls's own documents split lines at U+2028, and take `c%3A` and `C:` for two drives.
        for method in _TEXT_SYNC:
            del self.fm.builtin_features[method]

    def structure_message(self, data: dict[str, Any]) -> Any:
        """pygls drops a malformed request, for which the client would then wait for ever."""
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if "id" in data and "method" in data:
                refusal = JsonRpcInvalidParams(f"the parameters of {data['method']} are malformed")
                self._send_response(data["id"], error=refusal.to_response_error())
            raise

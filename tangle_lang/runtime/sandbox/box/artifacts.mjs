// The files of this run.

import { Buffer } from "node:buffer";
import { ask, failure, settings } from "./host.mjs";

export async function emitFile(name, content, contentType = "application/octet-stream") {
  const bytes = Buffer.from(content);
  if (bytes.length > settings.maxArtifactBytes) {
    throw failure("PAYLOAD_TOO_LARGE", "`" + name + "` is larger than the limit of 25 MB");
  }
  return ask("artifacts.emit", String(name), bytes.toString("base64"), String(contentType));
}

export async function readArtifact(ref) {
  const bytes = new Uint8Array(Buffer.from(ask("artifacts.read", ref), "base64"));
  return Object.assign(bytes, { text: () => new TextDecoder().decode(bytes) });
}

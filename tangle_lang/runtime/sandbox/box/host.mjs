// The way to the interpreter: a marked line on standard error, and a reply on standard input.

const { stdin, stdout, stderr } = Deno;
const { stringify, parse } = JSON;
const buffer = new Uint8Array(1 << 16);

// What the interpreter said about this call. The runner fills it in.
export const settings = {};

export function tell(name, ...values) {
  write(stderr, "\0tangle:" + stringify([name, ...values]) + "\n");
}

export function ask(name, ...values) {
  tell(name, ...values);
  const reply = readMessage();
  if (!reply) Deno.exit(1);
  if (reply.code) throw failure(reply.code, reply.message);
  return reply.value;
}

export function failure(code, message) {
  const text = message.startsWith(code) ? message : code + ": " + message;
  return Object.assign(new Error(text), { code });
}

// Standard output outlives the call, so a mark shows where this call's log ends.
export function endLog() {
  write(stdout, settings.endOfLog);
}

// Gives null when the interpreter has gone. Its messages are ASCII, so no read splits a character.
export function readMessage() {
  const pieces = [];
  do {
    const count = stdin.readSync(buffer);
    if (count === null) return null;
    pieces.push(new TextDecoder().decode(buffer.subarray(0, count)));
  } while (!pieces.at(-1).endsWith("\n"));
  return parse(pieces.join(""));
}

function write(stream, text) {
  const bytes = new TextEncoder().encode(text);
  for (let done = 0; done < bytes.length; ) done += stream.writeSync(bytes.subarray(done));
}

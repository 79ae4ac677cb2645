// The way to the interpreter: a marked line on standard error, and a reply on standard input.

const { stdin, stderr } = Deno;

export function tell(name, ...values) {
  const line = new TextEncoder().encode("\0tangle:" + JSON.stringify([name, ...values]) + "\n");
  for (let done = 0; done < line.length; ) done += stderr.writeSync(line.subarray(done));
}

export function ask(name, ...values) {
  tell(name, ...values);
  const reply = JSON.parse(readLine());
  if (reply.code) throw failure(reply.code, reply.message);
  return reply.value;
}

export function failure(code, message) {
  const text = message.startsWith(code) ? message : code + ": " + message;
  return Object.assign(new Error(text), { code });
}

const buffer = new Uint8Array(1 << 16);

// Replies are ASCII, so a piece never ends inside a character.
function readLine() {
  const pieces = [];
  do {
    const count = stdin.readSync(buffer);
    if (count === null) Deno.exit(1);
    pieces.push(new TextDecoder().decode(buffer.subarray(0, count)));
  } while (!pieces.at(-1).endsWith("\n"));
  return pieces.join("");
}

export const settings = ask("start");

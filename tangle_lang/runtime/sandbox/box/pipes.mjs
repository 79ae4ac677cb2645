// The process's standard streams. A script in a context reaches the outside through these alone.

const { stdin, stdout, stderr } = Deno;
const { inspectArgs } = Deno[Deno.internal];
const NODE_STYLE = { quotes: ["'", '"', "`"], depth: 2 };
const buffer = new Uint8Array(1 << 16);

export const writeOutput = (text) => write(stdout, text);
export const writeError = (text) => write(stderr, text);
export const elapsedMs = () => performance.now();

// Loading Node's own console would double the time of a call.
export const formatLikeNode = (values) => inspectArgs(values, NODE_STYLE);

// Gives null when the interpreter has gone. Its messages are ASCII, so no read splits a character.
export function readLine() {
  const pieces = [];
  do {
    const count = stdin.readSync(buffer);
    if (count === null) return null;
    pieces.push(new TextDecoder().decode(buffer.subarray(0, count)));
  } while (!pieces.at(-1).endsWith("\n"));
  return pieces.join("");
}

function write(stream, text) {
  const bytes = new TextEncoder().encode(text);
  for (let done = 0; done < bytes.length; ) done += stream.writeSync(bytes.subarray(done));
}

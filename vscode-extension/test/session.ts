/** One session of a user in a project of its own. Its steps run in order, and wait for events. */

import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { after, before, test } from "node:test";
import { Editor, VENV } from "./editor";

const COMMAND = path.join(VENV, "bin/tangle-lang");

export class Project {
  /** The workspace's own program, which logs each start. */
  readonly program: string;

  constructor(readonly folder: string) {
    this.program = this.path(".venv/bin/tangle-lang");
    const script = `#!/bin/sh\necho "$1 $$" >> "$0.log"\nexec "${COMMAND}" "$@"\n`;
    this.write(".venv/bin/tangle-lang", script);
    fs.chmodSync(this.program, 0o755);
  }

  path(name: string): string {
    return path.join(this.folder, name);
  }

  read(name: string): string {
    return fs.readFileSync(this.path(name), "utf8");
  }

  write(name: string, text: string): void {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), text);
  }

  /** Runs `tangle-lang` as the user would at a shell. */
  command(...args: string[]) {
    return spawnSync(COMMAND, args, { cwd: this.folder, encoding: "utf8" });
  }

  /** The ids of the processes that the extension has started, for one subcommand or for all. */
  starts(subcommand = "\\w+"): number[] {
    const log = `${this.program}.log`;
    const text = fs.existsSync(log) ? fs.readFileSync(log, "utf8") : "";
    const lines = text.matchAll(new RegExp(`^${subcommand} (\\d+)$`, "gm"));
    return [...lines].map(([, id]) => Number(id));
  }
}

export function session(files: Record<string, string>, { isTrusted = true } = {}) {
  const editor = new Editor();
  const project = new Project(editor.folder);
  let hasFailed = false;

  before(async () => {
    for (const [name, text] of Object.entries(files)) project.write(name, text);
    await editor.open(isTrusted);
  });
  after(() => editor.close());

  /** Each step builds on the ones before, so after a failure the rest would only wait in vain. */
  function step(name: string, act: () => Promise<void>): void {
    void test(name, { timeout: 600_000 }, async (context) => {
      if (hasFailed) {
        context.skip();
        return;
      }
      hasFailed = true;
      try {
        await act();
        hasFailed = false;
      } finally {
        await editor.screenshot(name.replaceAll(/\W+/g, "-"));
      }
    });
  }

  return { editor, project, step };
}

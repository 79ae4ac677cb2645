/** Real VS Code: code-server on loopback with our .vsix installed, shown in Chromium. */

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import {
  type Browser,
  chromium,
  type FrameLocator,
  type Locator,
  type Page,
} from "playwright-core";

export const CODE_SERVER = path.resolve("../.tools/code-server");
export const VENV = path.resolve("../.venv");

/** Only a failing test waits this long. */
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 180_000);
const ATTEMPT_MS = 30_000;
const PASSWORD = randomUUID(); // it serves a shell, so other users of the machine stay out
const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.scrollBeyondLastLine": false,
  "editor.stickyScroll.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "files.refactoring.autoSave": false,
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.startupPrompt": "never",
  "terminal.integrated.gpuAcceleration": "off", // so that its text is in the page
  "terminal.integrated.stickyScroll.enabled": false,
  "workbench.colorTheme": "Dark Modern",
  "workbench.hover.delay": 600_000, // a tooltip could come between a click and its target
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export class Editor {
  page!: Page;
  private readonly home = fs.mkdtempSync(path.join(tmpdir(), "tangle-vscode-"));
  readonly folder = path.join(this.home, "project");
  private browser: Browser | undefined;
  private server: ChildProcess | undefined;

  /** Opens `folder`. Call `close` even if this fails. */
  async open(isTrusted: boolean): Promise<void> {
    this.server = startServer(this.home, isTrusted);
    process.on("exit", this.stopServer);
    const address = await addressOf(this.server);
    this.browser = await chromium.launch({
      executablePath: onPath(process.env.CHROMIUM ?? "chromium"),
      args: ["--disable-background-networking", "--disable-component-update", "--disable-quic"],
    });
    const page = await this.browser.newPage({ viewport: { width: 1360, height: 960 } });
    this.page = page;
    page.setDefaultTimeout(PATIENCE_MS);
    await page.route(leavesLoopback, (route) => route.abort());
    await page.request.post(`${address}login`, { form: { password: PASSWORD }, maxRedirects: 0 });
    await page.goto(`${address}?folder=${encodeURIComponent(this.folder)}`);
    await page.locator(".explorer-item").first().waitFor();
  }

  get graph(): FrameLocator {
    return this.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  }

  /** The box of a step in the graph. */
  box(name: string): Locator {
    const title = this.graph.locator("text", { hasText: new RegExp(`^${name}$`) });
    return this.graph.locator(".node", { has: title });
  }

  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent("load"), this.command("Developer: Reload Window")]);
    await this.sees(".monaco-workbench .statusbar-item");
  }

  async close(): Promise<void> {
    await this.browser?.close();
    const server = this.server;
    if (this.stopServer() && server) await once(server, "exit");
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Ends its whole process group, with the extension host in it. */
  private readonly stopServer = (): boolean => {
    const pid = this.server?.exitCode === null ? this.server.pid : undefined;
    this.server = undefined;
    return pid !== undefined && process.kill(-pid, "SIGKILL");
  };

  /** Runs a command by its name in the palette. */
  command(name: string): Promise<void> {
    return this.pick(`>${name}`, name);
  }

  async openFile(name: string): Promise<void> {
    // The list may be sorted anew just as it is clicked, and then another file opens.
    await eventually(async () => {
      await this.pick(name, name);
      await this.hasFocus(name, ATTEMPT_MS);
    });
  }

  /** Opens a file at the top of the project by a double click in the Explorer. */
  async openFromExplorer(name: string): Promise<void> {
    await this.page.locator(".explorer-item").getByText(name, { exact: true }).dblclick();
    await this.hasFocus(name);
  }

  private hasFocus(name: string, timeout = PATIENCE_MS): Promise<void> {
    const lines = this.page.locator(`.monaco-editor.focused[data-uri$="/${name}"] .view-line`);
    return lines.first().waitFor({ timeout });
  }

  async goTo(line: number, column: number): Promise<void> {
    await this.pick(`:${line}:${column}`, String(line));
    await this.sees("#status\\.editor\\.selection", `Ln ${line}, Col ${column}`);
  }

  async pick(typed: string, label: string): Promise<void> {
    // Anything that takes the focus closes the list, as a terminal or a panel does when it opens.
    // An open list also misses a command that has just become available.
    const waits = growingWaits();
    await eventually(
      async () => {
        const timeout = ATTEMPT_MS;
        await this.page.locator(".command-center-center").click({ timeout });
        await this.page.locator(".quick-input-widget input").fill(typed, { timeout });
        // A file is in the list of recent ones too, until that is filtered and its rows move.
        const ready =
          typed === label ? this.choice(label).locator(".highlight") : this.choice(label);
        await ready.first().waitFor({ timeout: waits() });
        await this.choice(label).click({ timeout });
      },
      () => this.page.keyboard.press("Escape"),
    );
  }

  /** Opens a list and picks from it, again if something took the focus and so closed it. */
  async choose(open: () => Promise<void>, label: string | RegExp): Promise<void> {
    await eventually(
      async () => {
        await open();
        await this.choice(label).click({ timeout: ATTEMPT_MS });
      },
      () => this.page.keyboard.press("Escape"),
    );
  }

  /** An entry of the list that is open at the top of the window. */
  choice(label: string | RegExp): Locator {
    return this.page.locator(".quick-input-list .monaco-list-row", { hasText: label }).first();
  }

  /** Picks from the open context menu, which ignores a click that comes too soon. */
  async menuItem(name: string): Promise<void> {
    await this.page.getByRole("menuitem", { name }).hover();
    await this.page.keyboard.press("Enter");
  }

  /** Picks a code action at the cursor. The server may not have offered it yet. */
  async codeAction(title: string | RegExp): Promise<void> {
    const action = this.page.locator(".action-widget .monaco-list-row", { hasText: title }).first();
    const waits = growingWaits();
    await eventually(
      async () => {
        await this.page.keyboard.press("Control+.");
        await action.waitFor({ timeout: waits() });
      },
      () => this.page.keyboard.press("Escape"),
    );
    // The list ignores the pointer until it has moved.
    await action.hover({ force: true });
    await action.hover({ force: true, position: { x: 30, y: 5 } });
    await action.click();
  }

  /** Shows the hover at the cursor. The pointer, or a late change of focus, may close it again. */
  async hover(hasText: string | RegExp): Promise<string> {
    const hover = this.page.locator(".monaco-hover", { hasText }).filter({ visible: true }).first();
    const waits = growingWaits();
    let markup = "";
    await eventually(
      async () => {
        await this.command("Show or Focus Hover");
        markup = await hover.innerHTML({ timeout: waits() });
      },
      () => this.page.keyboard.press("Escape"),
    );
    return markup;
  }

  /** Saves every file, and waits until `check` finds them as it should. */
  async saved(check: () => void): Promise<void> {
    await eventually(check, () => this.command("File: Save All Files"));
  }

  lens(title: string): Locator {
    return this.page.locator(".codelens-decoration a", { hasText: title });
  }

  /** Answers a question in the terminal, once it is asked. */
  async answer(question: RegExp, reply: string): Promise<void> {
    await this.sees(".xterm-rows", question);
    await this.page.locator(".xterm-screen").filter({ visible: true }).click();
    await this.page.keyboard.type(`${reply}\n`);
  }

  /** Waits until something with this text is shown. */
  sees(selector: string, hasText: string | RegExp = ""): Promise<void> {
    return this.page.locator(selector, { hasText }).filter({ visible: true }).first().waitFor();
  }

  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: `build/screenshots/${name}.png` });
  }
}

/** Tries until `attempt` stops throwing, for a state that no element of the page announces. */
export async function eventually(attempt: () => unknown, recover?: () => unknown): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      await attempt();
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await recover?.();
      await delay(200);
    }
  }
}

/** Gives the time for each attempt, so that a miss costs little and a slow machine has enough. */
function growingWaits(): () => number {
  let wait = 2000;
  return () => Math.min((wait *= 2), ATTEMPT_MS);
}

function startServer(home: string, isTrusted: boolean): ChildProcess {
  const program = path.join(CODE_SERVER, "bin", "code-server");
  const settings = path.join(home, "data", "User", "settings.json");
  fs.mkdirSync(path.dirname(settings), { recursive: true });
  fs.writeFileSync(settings, JSON.stringify(SETTINGS));
  // With no tangle-lang on PATH, the extension has to find the workspace's own.
  const folders = pathFolders().filter((each) => !fs.existsSync(path.join(each, "tangle-lang")));
  const PATH = [path.dirname(program), ...folders].join(path.delimiter);
  const env = { PATH, HOME: home, LANG: "C.UTF-8", EXTENSIONS_GALLERY: "{}" };
  // By default the extensions go beside the program, where two sessions would share them.
  const extensions = ["--extensions-dir", path.join(home, "extensions")];
  const data = ["--user-data-dir", path.join(home, "data"), ...extensions];
  execFileSync(program, [...data, "--install-extension", "tangle-lang.vsix"], {
    env,
    timeout: PATIENCE_MS,
  });
  const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
  const listening = ["--bind-addr", "127.0.0.1:0"];
  const trust = isTrusted ? ["--disable-workspace-trust"] : [];
  return spawn(program, [...data, ...quiet, ...listening, ...trust], {
    env: { ...env, PASSWORD },
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
}

function addressOf(server: ChildProcess): Promise<string> {
  return new Promise((resolve, reject) => {
    let log = "";
    server.stdout?.on("data", (piece: Buffer) => {
      log += piece.toString();
      const address = /listening on (http:\/\/127\.0\.0\.1:\d+\/)/.exec(log)?.[1];
      if (address) resolve(address);
    });
    setTimeout(() => {
      reject(new Error(`code-server did not start:\n${log}`));
    }, PATIENCE_MS).unref();
    server.on("exit", () => {
      reject(new Error(`code-server ended:\n${log}`));
    });
  });
}

/** A webview's files have addresses under vscode-cdn.net, but its service worker answers them. */
function leavesLoopback({ hostname }: URL): boolean {
  return hostname !== "127.0.0.1" && !hostname.endsWith(".vscode-resource.vscode-cdn.net");
}

function pathFolders(): string[] {
  return (process.env.PATH ?? "").split(path.delimiter);
}

function onPath(name: string): string {
  const found = pathFolders()
    .map((folder) => path.resolve(folder, name))
    .find((file) => fs.existsSync(file));
  if (!found) throw new Error(`${name} was not found; install it, or set CHROMIUM`);
  return found;
}

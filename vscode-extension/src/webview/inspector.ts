/** The run inspector: how the run ended, the controls that move through it, and one moment. */

import type { FromPage, Move, RunView } from "../messages";
import { AT_TRIGGER } from "../trace";
import { button, type Child, fill, make, part, prose } from "./dom";
import { showMoment } from "./moment";

const MOST_ROUND_BUTTONS = 12;
const SHORTCUTS: Record<string, Move> = { ",": { by: -1 }, ".": { by: 1 } };

export class Inspector {
  private readonly runs = part("runs") as HTMLSelectElement;
  private readonly visits = part("visits") as HTMLSelectElement;
  private shown = "";
  private place = "";

  constructor(private readonly tell: (message: FromPage) => void) {
    const on = (id: string, type: string, move: () => Move) => {
      part(id).addEventListener(type, () => {
        this.go(move());
      });
    };
    on("back", "click", () => ({ by: -1 }));
    on("forward", "click", () => ({ by: 1 }));
    on("runs", "change", () => ({ run: Number(this.runs.value) }));
    on("visits", "change", () => ({ position: Number(this.visits.value) }));
    window.addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
      const move = SHORTCUTS[key];
      if (move && !(ctrlKey || metaKey || altKey || target instanceof HTMLInputElement))
        this.go(move);
    });
    followDrag(part("sash"));
  }

  show(view: RunView | undefined): void {
    // New buttons would swallow a click that is under way, and take the focus with them.
    const shown = JSON.stringify([view]);
    if (shown === this.shown) return;
    this.shown = shown;
    document.body.classList.toggle("inspecting", Boolean(view));
    part("run").textContent = view?.title ?? "Inspect a run…";
    // An edit sends the same moment again, and what the user has opened in it should stay open.
    const place = JSON.stringify([view?.title, view?.run, view?.visit, view?.trigger, view?.state]);
    const hasMoved = place !== this.place;
    this.place = place;
    if (!view) return;
    fill(part("outcome"), this.outcome(view));
    this.showControls(view);
    if (!hasMoved) return;
    fill(part("moment"), showMoment(view, this.go));
    part("moment").scrollTop = 0;
  }

  private readonly go = (move: Move): void => {
    this.tell({ type: "move", move });
  };

  private link(label: string, move: Move): HTMLElement {
    return button("link", label, () => {
      this.go(move);
    });
  }

  private outcome({ outcome, changed, caller, visits }: RunView): Child[] {
    const ending = prose(`ending ${outcome.status}`, outcome.ending);
    const culprit = visits[outcome.start];
    const hasFailed = outcome.status === "failed" || outcome.failures.length > 0;
    if (hasFailed && culprit) ending.append(this.link("Go there", { position: outcome.start }));
    if (caller) ending.append(this.link("Back to the parent", caller));
    const stale = prose("outdated", `Outdated: ${changed.join(", ")} changed after this run.`);
    stale.append(
      button("link", "Run again", () => {
        this.tell({ type: "rerun" });
      }),
    );
    return [
      changed.length > 0 && stale,
      ending,
      ...outcome.failures.map((text) => prose("unmet", text)),
    ];
  }

  private showControls(view: RunView): void {
    const { runs, visits, position, visit } = view;
    this.runs.hidden = runs.length < 2;
    fill(
      this.runs,
      runs.map(
        ({ label, hasFailed }, at) => new Option(`${hasFailed ? "✕" : "✓"} ${label}`, String(at)),
      ),
    );
    this.runs.value = String(view.run);
    fill(this.visits, [
      new Option("The trigger", String(AT_TRIGGER)),
      ...visits.map(({ step, round, status }, at) => {
        const remarks =
          (round > 1 ? `, round ${round}` : "") + (status === "succeeded" ? "" : ` (${status})`);
        return new Option(`${at + 1}. ${step}${remarks}`, String(at));
      }),
    ]);
    this.visits.value = String(position);
    part("back").ariaDisabled = String(position === AT_TRIGGER);
    part("forward").ariaDisabled = String(position === visits.length - 1);
    fill(
      part("summary"),
      visit
        ? [
            make("b", visit.status, visit.status),
            make("span", "", `at ${visit.at}`),
            this.rounds(view),
          ]
        : [],
    );
  }

  /** A button for each round of the step that is shown, or for those around the current one. */
  private rounds({ visits, visit }: RunView): Child {
    const own = [...visits.entries()].filter(([, { step }]) => step === visit?.step);
    const first = Math.max(0, (visit?.round ?? 0) - MOST_ROUND_BUTTONS / 2);
    const near = own.slice(Math.min(first, Math.max(0, own.length - MOST_ROUND_BUTTONS)));
    const buttons = near.slice(0, MOST_ROUND_BUTTONS).map(([position, { round, status }]) => {
      const element = button(status, String(round), () => {
        this.go({ position });
      });
      element.ariaLabel = element.title = `Round ${round}, ${status}`;
      element.ariaPressed = String(round === visit?.round);
      return element;
    });
    return own.length > 1 && make("span", "rounds", "Round", ...buttons);
  }
}

/** Lets the user share the room between the graph and the inspector. */
function followDrag(sash: HTMLElement): void {
  sash.addEventListener("pointerdown", ({ pointerId }) => {
    sash.setPointerCapture(pointerId);
  });
  sash.addEventListener("pointermove", ({ pointerId, x, y }) => {
    if (!sash.hasPointerCapture(pointerId)) return;
    const { style } = document.body;
    if (sash.offsetHeight > sash.offsetWidth) style.setProperty("--width", `${innerWidth - x}px`);
    else style.setProperty("--height", `${innerHeight - y}px`);
  });
}

/** Pans and zooms the picture inside its frame. */

import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import type { PageState } from "../messages";

type View = PageState["view"];

const LARGEST_FIT = 1.2;
/** Below this the steps' names would overlap, so a larger graph opens on a part of itself. */
const SMALLEST_OPENING = 0.3;
/** Below this a box's small print cannot be read, so it shows its name alone. */
const SMALLEST_DETAILED = 0.85;
const MARGIN = 12;

export class Viewport {
  /** Where the user has moved it. Until then it keeps the picture fitted to the frame. */
  private view: View;
  private isPlacing = false;
  private followed: Element | null = null;
  private readonly behaviour = zoom<HTMLElement, unknown>().scaleExtent([0.05, 4]).clickDistance(4);
  private readonly selection;

  constructor(
    private readonly frame: HTMLElement,
    onMove: (view: View) => void,
  ) {
    this.selection = select(frame);
    this.behaviour.on("zoom", ({ transform: { x, y, k } }: D3ZoomEvent<HTMLElement, unknown>) => {
      frame.style.setProperty("--view", `translate(${x}px, ${y}px) scale(${k})`);
      frame.style.setProperty("--scale", String(k));
      frame.classList.toggle("overview", k < SMALLEST_DETAILED);
      frame.classList.toggle("distant", k < SMALLEST_OPENING);
      if (!this.isPlacing) onMove((this.view = { x, y, k }));
    });
    this.selection.call(this.behaviour);
    new ResizeObserver(() => {
      this.refresh();
    }).observe(frame);
  }

  /** Takes up a saved view, or with none, the view that a picture opens in. */
  reset(view: View): void {
    this.view = view;
    this.refresh();
  }

  /** Call it when the picture or the frame has changed. */
  refresh(): void {
    if (this.view) this.place(this.view);
    else this.placeWhole(SMALLEST_OPENING);
    this.keepFollowedInView();
  }

  /** Brings a box into view, now and whenever the frame changes its size. */
  follow(box: Element | null): void {
    this.followed = box;
    this.keepFollowedInView();
  }

  fit(): void {
    this.view = undefined;
    this.placeWhole(0);
  }

  zoomBy(factor: number): void {
    this.behaviour.scaleBy(this.selection, factor);
  }

  panBy(x: number, y: number): void {
    const { k } = zoomTransform(this.frame);
    this.behaviour.translateBy(this.selection, x / k, y / k);
  }

  /** Centres a box, unless it is in view already. */
  reveal(box: Element): void {
    const [inner, outer] = [box.getBoundingClientRect(), this.frame.getBoundingClientRect()];
    const fitsAcross = inner.left >= outer.left && inner.right <= outer.right;
    if (!fitsAcross || inner.top < outer.top || inner.bottom > outer.bottom) this.centre(box);
  }

  /** Centres a box, at a size at which all of it can be read. */
  zoomTo(box: Element): void {
    this.behaviour.scaleTo(this.selection, Math.max(1, zoomTransform(this.frame).k));
    this.centre(box);
  }

  private keepFollowedInView(): void {
    if (this.followed?.isConnected) this.reveal(this.followed);
  }

  private centre(box: Element): void {
    const [inner, outer] = [box.getBoundingClientRect(), this.frame.getBoundingClientRect()];
    this.panBy(
      outer.x + outer.width / 2 - inner.x - inner.width / 2,
      outer.y + outer.height / 2 - inner.y - inner.height / 2,
    );
  }

  private placeWhole(smallest: number): void {
    const size = this.frame.querySelector("svg")?.viewBox.baseVal;
    if (!size) return;
    const { clientWidth: width, clientHeight: height } = this.frame;
    const across = (width - 2 * MARGIN) / size.width;
    const k = Math.max(smallest, Math.min(LARGEST_FIT, across, (height - MARGIN) / size.height));
    if (k > 0) this.place({ x: (width - size.width * k) / 2, y: 0, k });
  }

  private place({ x, y, k }: NonNullable<View>): void {
    this.isPlacing = true;
    this.behaviour.transform(this.selection, zoomIdentity.translate(x, y).scale(k));
    this.isPlacing = false;
  }
}

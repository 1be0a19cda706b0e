/** Where a mouse, a pen or fingers are on a canvas that shows a frame. */
import type { Frame } from './frame.js';

/** In the frame's pixels. */
export type Point = [x: number, y: number];

export function pointOn(canvas: HTMLCanvasElement, frame: Frame, { clientX, clientY }: PointerEvent): Point {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const zoom = Math.min(width / frame.width, height / frame.height);
  return [
    (clientX - left - width / 2) / zoom + frame.width / 2,
    (clientY - top - height / 2) / zoom + frame.height / 2,
  ];
}

/** Each finger draws its own line. Gives a function that tells whether a stroke is under way. */
export function followStrokes(
  canvas: HTMLCanvasElement,
  frame: Frame,
  onStart: () => void,
  onSegment: (from: Point, to: Point) => void,
  onEnd: (isCancelled: boolean) => void,
): () => boolean {
  const lastPoints = new Map<number, Point>();
  let hasStarted = false;
  function strokeTo(event: PointerEvent): void {
    const [from, to] = [lastPoints.get(event.pointerId), pointOn(canvas, frame, event)];
    if (from === undefined) return;
    // A finger leaves no mark until it moves sideways or lifts, since it may be about to scroll.
    const mayScroll = event.pointerType === 'touch' && getComputedStyle(canvas).touchAction !== 'none';
    const isSideways = Math.abs(to[0] - from[0]) > Math.abs(to[1] - from[1]);
    if (!hasStarted && mayScroll && !isSideways && event.type !== 'pointerup') return;
    if (!hasStarted) onStart();
    hasStarted = true;
    lastPoints.set(event.pointerId, to);
    onSegment(from, to);
  }
  function end({ pointerId, type }: PointerEvent): void {
    if (!lastPoints.delete(pointerId) || lastPoints.size > 0 || !hasStarted) return;
    hasStarted = false;
    onEnd(type === 'pointercancel');
  }
  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    lastPoints.set(event.pointerId, pointOn(canvas, frame, event));
    strokeTo(event);
  };
  canvas.onpointermove = strokeTo;
  canvas.onpointercancel = end;
  canvas.onpointerup = (event) => {
    if (!hasStarted) strokeTo(event);
    end(event);
  };
  return () => hasStarted;
}

// A track for each process and thread, coloured by state. Dragging over it selects a stretch.
import {makeKey, STATES, stateColour} from './colours.js';
import {element, fit, penFor} from './dom.js';
import {inBytes, now, profile} from './profile.js';
import {hasChosenKind, hasChosenThread} from './selection.js';
import {changeView, view} from './view.js';

/**
 * A process's own track has no thread, unless the process has only one.
 * @typedef {{process: string, thread: string, title: string, entries: number[], start: number}} Track
 */

/** Processes in the order in which they began, each followed by its threads. */
function listTracks() {
  /** @type {Map<string, Map<string, Track>>} */
  const processes = new Map();
  const trackOf = now.contexts.map(({process, thread}) => {
    const threads = processes.get(process) ?? new Map();
    processes.set(process, threads);
    if (!threads.has(thread)) threads.set(thread, {process, thread, title: `  ${thread}`, entries: [], start: Infinity});
    return /** @type {Track} */ (threads.get(thread));
  });
  now.timeOf.forEach((time, entry) => {
    if (time < 0) return;
    const track = trackOf[now.contextOf[entry]];
    track.entries.push(entry);
    track.start = Math.min(track.start, time - now.weightOf[entry]);
  });
  return [...processes].flatMap(([process, byThread]) => {
    const threads = [...byThread.values()].filter(track => track.entries.length).sort((a, b) => a.start - b.start);
    if (threads.length === 0) return [];
    const whole = {process, thread: '', title: process.replace(/^\S*\//, ''), entries: threads.flatMap(track => track.entries), start: threads[0].start};
    return [threads.length === 1 ? [{...whole, thread: threads[0].thread}] : [whole, ...threads]];
  }).sort((a, b) => a[0].start - b[0].start).flat();
}

export class Timeline {
  static ROW = 18;

  canvas = /** @type {HTMLCanvasElement} */ (element('tracks'));
  scroller = element('track-scroller');
  tracks = listTracks();
  stateOf = now.contexts.map(({state}) => STATES.indexOf(state));
  duration = now.timeOf.reduce((latest, time) => Math.max(latest, time), profile.duration);
  /** @type {?[number, number]} In pixels. */
  drag = null;

  constructor() {
    const {canvas} = this;
    element('track-rows').style.height = `${(this.tracks.length + 1) * Timeline.ROW}px`;
    this.scroller.onscroll = () => this.draw();
    canvas.onpointerdown = event => {
      if (event.offsetX < this.gutter) return;
      this.drag = [event.offsetX, event.offsetX];
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = event => {
      canvas.title = this.#trackAt(event)?.title.trim() ?? '';
      canvas.style.cursor = event.offsetX < this.gutter ? 'pointer' : 'col-resize';
      if (!this.drag) return;
      this.drag[1] = Math.min(Math.max(event.offsetX, this.gutter), canvas.clientWidth);
      this.draw();
    };
    canvas.onpointercancel = () => { this.drag = null; this.draw(); };
    canvas.onpointerup = event => this.drag ? this.#endDrag(this.drag) : this.#chooseTrack(this.#trackAt(event));
  }

  /** The width of the tracks' titles. */
  get gutter() { return Math.round(Math.min(260, this.canvas.clientWidth / 3)); }
  get left() { return Number(view.left); }
  get secondsAPixel() { return ((Number(view.right) || this.duration) - this.left) / (this.canvas.clientWidth - this.gutter); }

  /** @param {PointerEvent} event @returns {Track | undefined} */
  #trackAt({offsetY}) {
    return offsetY < Timeline.ROW ? undefined : this.tracks[Math.floor((offsetY + this.scroller.scrollTop) / Timeline.ROW) - 1];
  }

  /** @param {Track | undefined} track */
  #chooseTrack(track) {
    if (!track) return;
    const isChosen = view.process === track.process && view.thread === track.thread;
    changeView(isChosen ? {process: '', thread: ''} : {process: track.process, thread: track.thread});
  }

  /** A click without a drag selects all the time again. @param {[number, number]} drag */
  #endDrag(drag) {
    this.drag = null;
    const digits = Math.min(Math.max(Math.ceil(-Math.log10(this.secondsAPixel)), 0), 9);
    const [from, to] = drag.sort((a, b) => a - b).map(x => (this.left + (x - this.gutter) * this.secondsAPixel).toFixed(digits));
    changeView(drag[1] - drag[0] < 3 ? {from: '', to: ''} : {from, to});
  }

  /** For each column of pixels and each state, how many threads were in it. @param {Track} track @param {boolean[]} isWanted */
  #measure(track, isWanted) {
    const columns = this.canvas.clientWidth - this.gutter, {left, secondsAPixel} = this, kinds = STATES.length;
    // Each entry adds a step up and a step down, so that a long one costs no more than a short one.
    const steps = new Float64Array((columns + 2) * kinds);
    /** @param {number} x @param {number} state @param {number} height */
    const step = (x, state, height) => {
      const inside = Math.min(Math.max(x, 0), columns), column = Math.floor(inside);
      steps[column * kinds + state] += height * (column + 1 - inside);
      steps[(column + 1) * kinds + state] += height * (inside - column);
    };
    for (const entry of track.entries) {
      const context = now.contextOf[entry], end = (now.timeOf[entry] - left) / secondsAPixel;
      if (!isWanted[context]) continue;
      step(end - now.weightOf[entry] / secondsAPixel, this.stateOf[context], 1);
      step(end, this.stateOf[context], -1);
    }
    for (let at = kinds; at < steps.length; at++) steps[at] += steps[at - kinds];
    return steps.subarray(0, columns * kinds);
  }

  /** @param {CanvasRenderingContext2D} pen @param {Float64Array} amounts @param {number} bottom */
  #drawTrack(pen, amounts, bottom) {
    const kinds = STATES.length, {gutter} = this, stacked = new Float64Array(amounts.length / kinds);
    const sums = stacked.map((_, x) => amounts.subarray(x * kinds, (x + 1) * kinds).reduce((sum, part) => sum + part));
    STATES.forEach((_, state) => {
      pen.fillStyle = stateColour(state);
      sums.forEach((sum, x) => {
        const height = (Timeline.ROW - 3) * amounts[x * kinds + state] / Math.max(sum, 1);
        if (height > 0.05) pen.fillRect(gutter + x, bottom - (stacked[x] += height), 1, height);
      });
    });
  }

  /** A line along each step of the critical path, and from each to the next. @param {CanvasRenderingContext2D} pen @param {CSSStyleDeclaration} style */
  #drawPath(pen, style) {
    const rows = new Map(this.tracks.map(({process, thread}, row) => [`${process}\n${thread}`, row]));
    pen.beginPath();
    for (const {begin, end, context} of profile.path) {
      const row = rows.get(`${now.contexts[context].process}\n${now.contexts[context].thread}`);
      if (row === undefined) continue;
      for (const time of [begin, end]) pen.lineTo(Math.max(this.gutter + (time - this.left) / this.secondsAPixel, this.gutter), (row + 1.5) * Timeline.ROW - this.scroller.scrollTop);
    }
    pen.strokeStyle = style.getPropertyValue('--accent');
    pen.lineWidth = 2;
    pen.stroke();
    pen.lineWidth = 1;
  }

  /** @param {CanvasRenderingContext2D} pen @param {CSSStyleDeclaration} style */
  #drawAxis(pen, style) {
    const {gutter, left, secondsAPixel} = this, least = 80 * secondsAPixel, power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find(factor => factor * power >= least) ?? 10);
    pen.clearRect(0, 0, this.canvas.clientWidth, Timeline.ROW);
    pen.fillStyle = style.getPropertyValue('--soft');
    for (let count = Math.ceil(left / step), x; (x = gutter + (count * step - left) / secondsAPixel) < this.canvas.clientWidth - 40; count++) {
      pen.fillRect(x, 3, 1, Timeline.ROW - 5);
      pen.fillText(`${Number((count * step).toPrecision(9))} s`, x + 4, Timeline.ROW / 2);
    }
  }

  /** Fades all but the selected stretch. @param {CanvasRenderingContext2D} pen @param {CSSStyleDeclaration} style */
  #drawStretch(pen, style) {
    const {gutter, canvas: {clientWidth, clientHeight}} = this;
    if (!this.drag && !view.from && !view.to) return;
    const [from, to] = (this.drag ?? [Number(view.from), Number(view.to) || this.duration].map(time => gutter + (time - this.left) / this.secondsAPixel))
      .map(x => Math.min(Math.max(x, gutter), clientWidth)).sort((a, b) => a - b);
    pen.strokeStyle = style.getPropertyValue('--accent');
    pen.fillStyle = `${style.getPropertyValue('--back')}a0`;
    pen.fillRect(gutter, Timeline.ROW, from - gutter, clientHeight);
    pen.fillRect(to, Timeline.ROW, clientWidth - to, clientHeight);
    pen.strokeRect(from, Timeline.ROW - 0.5, to - from, clientHeight - Timeline.ROW);
  }

  /** @param {CSSStyleDeclaration} style */
  #drawLiveBytes(style) {
    const canvas = /** @type {HTMLCanvasElement} */ (element('live')), height = 44;
    canvas.hidden = profile.live.length === 0;
    if (canvas.hidden) return;
    canvas.style.width = `${this.canvas.clientWidth}px`;
    const pen = penFor(canvas, height), most = Math.max(...profile.live.map(([, bytes]) => bytes), 1);
    pen.fillStyle = style.color;
    pen.fillText(fit(`Live bytes, up to ${inBytes(most)}`, Math.floor((this.gutter - 8) / pen.measureText('m').width)), 0, height / 2);
    pen.fillStyle = style.getPropertyValue('--accent');
    profile.live.forEach(([time, bytes], index) => {
      const [from, to] = [time, profile.live[index + 1]?.[0] ?? this.duration].map(at => this.gutter + (at - this.left) / this.secondsAPixel);
      const start = Math.max(Math.floor(from), this.gutter);
      if (to >= start) pen.fillRect(start, height, Math.max(Math.ceil(to) - start, 1), -(height - 4) * bytes / most);
    });
  }

  draw() {
    if (element('timeline').hidden || !(this.secondsAPixel > 0)) return;
    const {ROW} = Timeline, {scrollTop, clientHeight} = this.scroller, style = getComputedStyle(document.body);
    const pen = penFor(this.canvas, clientHeight), isWanted = now.contexts.map(hasChosenKind);
    const first = Math.floor(scrollTop / ROW), room = Math.floor((this.gutter - 8) / pen.measureText('m').width);
    this.tracks.slice(first, first + clientHeight / ROW + 1).forEach((track, index) => {
      const top = (first + index + 1) * ROW - scrollTop;
      pen.globalAlpha = hasChosenThread(track) ? 1 : 0.35;
      pen.fillStyle = style.color;
      pen.fillText(fit(track.title, room), 0, top + ROW / 2);
      this.#drawTrack(pen, this.#measure(track, isWanted), top + ROW - 1);
    });
    pen.globalAlpha = 1;
    this.#drawLiveBytes(style);
    this.#drawPath(pen, style);
    this.#drawAxis(pen, style);
    this.#drawStretch(pen, style);
    element('states').replaceChildren(...STATES.flatMap((name, state) => this.stateOf.includes(state) ? [makeKey(name || 'sampled', stateColour(state))] : []),
      ...profile.path.length ? [makeKey('critical path', style.getPropertyValue('--accent'))] : []);
  }
}

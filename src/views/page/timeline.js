// A track for each process and thread, coloured by what it did. Dragging over it selects a stretch, or moves one.
import {activityColour, busiestNames, makeKey, RUNNABLE_COLOUR} from './colours.js';
import {element, fit, penFor} from './dom.js';
import {inBytes, now, profile, shortName} from './profile.js';
import {hasChosenKind, hasChosenThread, isChosenDuration, shownSpans} from './selection.js';
import {inTimeUnits} from './spans.js';
import {kindOfContext, listTracks, MATCHED, ON_CPU, RUNNABLE, TrackPicture, WAITING} from './tracks.js';
import {changeView, view} from './view.js';

/** @import {Track} from './tracks.js' */

/** @param {number} entry */
function describeEntry(entry) {
  const {state, labels} = now.contexts[now.contextOf[entry]];
  const [lock, call] = ['lock=', 'syscall='].map(key => labels.find(label => label.startsWith(key))?.slice(key.length));
  const doing = {runnable: 'waits for a CPU', waiting: lock ? `waits for ${lock}` : call ? `waits in ${call}` : 'waits'}[state] ?? 'runs';
  return `${shortName(now.ownNames[now.stackOf[entry]])} ${doing}`;
}

/** The chosen spans that ended on a track. @param {Track} track */
const spansOn = ({process, thread}) => (shownSpans()?.kept ?? []).filter(([, duration, , context]) =>
  isChosenDuration(duration) && now.contexts[context].process === process && (!thread || now.contexts[context].thread === thread));

/** The longest of them that is near that time. @param {Track} track @param {number} time @param {number} margin */
function describeSpan(track, time, margin) {
  const [span] = spansOn(track).filter(([end, duration]) => time >= end - duration - margin && time <= end + margin).sort((a, b) => b[1] - a[1]);
  return span ? `. ${[`${shownSpans()?.name} of ${inTimeUnits(span[1])}`, span[5], ...now.contexts[span[3]].labels].filter(Boolean).join(', ')}` : '';
}

export class Timeline {
  static ROW = 18;
  static GRIP = 6;  // How near a stretch's end a drag must start to move it, in pixels.

  canvas = /** @type {HTMLCanvasElement} */ (element('tracks'));
  scroller = element('track-scroller');
  tracks = listTracks();
  duration = now.timeOf.reduce((latest, time) => Math.max(latest, time), profile.duration);
  /** @type {?[number, number]} In pixels. */
  drag = null;
  /** @type {?Uint8Array} For each stack. */
  #hasMatch = null;
  /** @type {Map<Track, TrackPicture>} */
  #pictures = new Map();
  #focusedRow = 0;

  constructor() {
    const {canvas} = this;
    element('track-rows').style.height = `${(this.tracks.length + 1) * Timeline.ROW}px`;
    this.scroller.onscroll = canvas.onfocus = canvas.onblur = () => this.draw();
    /** @type {?(x: number) => [number, number]} */
    let follow = null;
    canvas.onpointerdown = event => {
      if (event.offsetX < this.gutter) return;
      follow = this.#startDrag(event.offsetX);
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = event => {
      const {offsetX} = event, [from, to] = this.#stretchInPixels ?? [NaN, NaN];
      this.#describe(this.#trackAt(event), offsetX);
      canvas.style.cursor = offsetX < this.gutter ? 'pointer' : offsetX > from + Timeline.GRIP && offsetX < to - Timeline.GRIP ? 'grab' : 'col-resize';
      if (!follow) return;
      this.drag = follow(Math.min(Math.max(offsetX, this.gutter), canvas.clientWidth));
      this.draw();
    };
    canvas.onpointercancel = canvas.onpointerup = event => {
      const {drag} = this, isOnTitle = !follow;
      follow = this.drag = null;
      if (event.type === 'pointerup' && isOnTitle) this.#chooseTrack(this.#trackAt(event));
      else if (event.type === 'pointerup' && drag && Math.abs(drag[1] - drag[0]) >= 3) this.#chooseStretch(drag.map(x => this.#timeAt(x)));
      else this.#describe(this.#trackAt(event), event.offsetX);
      this.draw();
    };
    canvas.onkeydown = event => this.#takeKey(event);
  }

  /** The width of the tracks' titles. */
  get gutter() { return Math.round(Math.min(260, this.canvas.clientWidth / 3)); }
  get columns() { return this.canvas.clientWidth - this.gutter; }
  get left() { return Number(view.left); }
  get secondsAPixel() { return ((Number(view.right) || this.duration) - this.left) / this.columns; }
  get #stretch() { return view.from || view.to ? [Number(view.from), Number(view.to) || this.duration] : null; }
  get #stretchInPixels() { return this.#stretch?.map(time => this.gutter + (time - this.left) / this.secondsAPixel); }

  /** @param {number} x */
  #timeAt(x) { return this.left + (x - this.gutter) * this.secondsAPixel; }

  /** @param {PointerEvent} event @returns {Track | undefined} */
  #trackAt({offsetY}) {
    return offsetY < Timeline.ROW ? undefined : this.tracks[Math.floor((offsetY + this.scroller.scrollTop) / Timeline.ROW) - 1];
  }

  /** @param {Track} track */
  #pictureOf(track) {
    const picture = this.#pictures.get(track) ?? new TrackPicture(track, this, now.contexts.map(hasChosenKind), this.#hasMatch);
    this.#pictures.set(track, picture);
    return picture;
  }

  /** @param {Track | undefined} track @param {number} x */
  #describe(track, x) {
    if (!track) return;
    const entry = this.#pictureOf(track).entryAt(Math.floor(x - this.gutter));
    element('details').textContent = this.canvas.title = (entry < 0 ? '' : `${this.#timeAt(x).toFixed(3)} s: ${describeEntry(entry)}, in `) + (track.thread || track.process) +
      describeSpan(track, this.#timeAt(x), this.secondsAPixel);
  }

  /** A drag moves an end of the stretch, or slides all of it, or else makes a new one. @param {number} start @returns {(x: number) => [number, number]} */
  #startDrag(start) {
    const [from, to] = this.#stretchInPixels ?? [NaN, NaN];
    if (Math.abs(start - from) <= Timeline.GRIP) return x => [x, to];
    if (Math.abs(start - to) <= Timeline.GRIP) return x => [from, x];
    if (!(start > from && start < to)) return x => [start, x];
    return x => {
      const shift = Math.min(Math.max(x - start, this.gutter - from), this.canvas.clientWidth - to);
      return [from + shift, to + shift];
    };
  }

  /** @param {number[]} times @param {boolean} isSmallStep */
  #chooseStretch(times, isSmallStep = false) {
    const digits = Math.min(Math.max(Math.ceil(-Math.log10(this.secondsAPixel)), 0), 9);
    const [from, to] = times.map(time => Math.max(time, 0).toFixed(digits));
    changeView({from, to}, isSmallStep);
  }

  /** @param {Track | undefined} track */
  #chooseTrack(track) {
    if (!track) return;
    const isChosen = view.process === track.process && view.thread === track.thread;
    changeView(isChosen ? {process: '', thread: ''} : {process: track.process, thread: track.thread});
  }

  /** @param {KeyboardEvent} event */
  #takeKey(event) {
    const {key, shiftKey} = event, across = {ArrowLeft: -1, ArrowRight: 1}[key], down = {ArrowUp: -1, ArrowDown: 1}[key], old = this.#stretch;
    if (across) {
      const [from, to] = old ?? [this.left, this.#timeAt(this.gutter + this.columns / 10)], step = old ? across * (to - from) / 4 : 0;
      const shift = Math.min(Math.max(step, -from), this.duration - to);
      this.#chooseStretch(shiftKey ? [from, Math.min(to + step, this.duration)] : [from + shift, to + shift], old !== null);
    } else if (down) {
      const top = (this.#focusedRow = Math.min(Math.max(this.#focusedRow + down, 0), this.tracks.length - 1)) * Timeline.ROW;
      this.scroller.scrollTop = Math.min(Math.max(this.scroller.scrollTop, top + 2 * Timeline.ROW - this.scroller.clientHeight), top);
    } else if (key === 'Enter') {
      this.#chooseTrack(this.tracks[this.#focusedRow]);
    } else if (key === 'Escape') {
      changeView({from: '', to: ''});
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
    const [from, to] = this.#stretchInPixels ?? [0, 0];
    this.#describe(this.tracks[this.#focusedRow], (from + to) / 2);
    this.draw();
  }

  /** While there is a search, its matches stand out, and even the briefest gets a mark. @param {CanvasRenderingContext2D} pen @param {TrackPicture} picture @param {number} bottom @param {string} accent */
  #drawTrack(pen, {amounts, entries}, bottom, accent) {
    const {gutter, columns} = this, alpha = pen.globalAlpha, stacked = new Float32Array(columns);
    const scales = stacked.map((_, x) => (Timeline.ROW - 3) / Math.max(amounts[ON_CPU][x] + amounts[RUNNABLE][x] + amounts[WAITING][x], 1));
    pen.globalAlpha *= this.#hasMatch ? 0.3 : 1;
    for (const kind of [ON_CPU, RUNNABLE, WAITING]) {
      for (let x = 0, lastName = -1; x < columns; x++) {
        if (amounts[kind][x] === 0) continue;
        // One busy thread among many idle ones must still be seen.
        const height = Math.min(Math.max(amounts[kind][x] * scales[x], kind === ON_CPU ? 6 * Math.min(amounts[kind][x], 1) : 0), Timeline.ROW - 3 - stacked[x]);
        const name = now.ownNames[now.stackOf[entries[kind][x]]];
        if (name !== lastName) pen.fillStyle = kind === RUNNABLE ? RUNNABLE_COLOUR : activityColour(name, kind === WAITING);
        lastName = name;
        pen.fillRect(gutter + x, bottom - (stacked[x] += height), 1, height);
      }
    }
    pen.globalAlpha = alpha;
    pen.fillStyle = accent;
    amounts[MATCHED].forEach((amount, x) => amount > 0 && pen.fillRect(gutter + x, bottom, 1, -Math.max(amount * scales[x], 4)));
  }

  /** A line above the track for each span. @param {CanvasRenderingContext2D} pen @param {Track} track @param {number} top */
  #drawSpans(pen, track, top) {
    const {gutter, left, secondsAPixel} = this;
    for (const [end, duration] of spansOn(track)) {
      const [from, to] = [end - duration, end].map(time => Math.max(gutter + (time - left) / secondsAPixel, gutter));
      if (to > gutter) pen.fillRect(from, top + 1, Math.max(to - from - 1, 1), view.shortest || view.longest ? 5 : 2);
    }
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
    const [from, to] = (this.drag ?? this.#stretchInPixels ?? [])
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

  /** For a change of the selection, the search or the width. @param {?Uint8Array} hasMatch */
  measureAgain(hasMatch = this.#hasMatch) {
    this.#hasMatch = hasMatch;
    this.#pictures.clear();
    this.draw();
  }

  draw() {
    if (element('timeline').hidden || !(this.secondsAPixel > 0)) return;
    const {ROW} = Timeline, {scrollTop, clientHeight} = this.scroller, style = getComputedStyle(document.body);
    const pen = penFor(this.canvas, clientHeight), accent = style.getPropertyValue('--accent');
    const first = Math.floor(scrollTop / ROW), room = Math.floor((this.gutter - 8) / pen.measureText('m').width);
    if (this.#pictures.size > 200) this.#pictures.clear();
    this.tracks.slice(first, first + clientHeight / ROW + 1).forEach((track, index) => {
      const top = (first + index + 1) * ROW - scrollTop;
      pen.globalAlpha = hasChosenThread(track) ? 1 : 0.35;
      pen.fillStyle = first + index === this.#focusedRow && this.canvas.matches(':focus-visible') ? accent : style.color;
      pen.fillText(fit(track.title, room), 0, top + ROW / 2);
      this.#drawTrack(pen, this.#pictureOf(track), top + ROW - 1, accent);
      pen.fillStyle = style.color;
      this.#drawSpans(pen, track, top);
    });
    pen.globalAlpha = 1;
    this.#drawLiveBytes(style);
    this.#drawPath(pen, style);
    this.#drawAxis(pen, style);
    this.#drawStretch(pen, style);
    element('states').replaceChildren(
      ...this.#hasMatch ? [makeKey('matches', accent)] : busiestNames.map(name => makeKey(fit(shortName(name), 24), activityColour(name, false))),
      ...kindOfContext.includes(WAITING) ? [makeKey('pale: waiting', activityColour(-1, true))] : [],
      ...kindOfContext.includes(RUNNABLE) ? [makeKey('no CPU free', RUNNABLE_COLOUR)] : [],
      ...profile.spans.length ? [makeKey(`above: ${fit(shownSpans()?.name ?? '', 24)}`, style.color)] : [],
      ...profile.path.length ? [makeKey('critical path', accent)] : []);
  }
}

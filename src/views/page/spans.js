// A histogram of spans' durations, on a logarithmic axis. Dragging over it chooses a range, and the graph then shows only those spans.
import {element, field, fit, penFor} from './dom.js';
import {profile} from './profile.js';
import {isChosenDuration, shownSpans} from './selection.js';
import {changeView, view} from './view.js';

/** @import {Spans} from './profile.js' */

/** @param {number} seconds */
export function inTimeUnits(seconds) {
  const [factor, unit] = seconds >= 1 ? [1, 's'] : seconds >= 1e-3 ? [1e3, 'ms'] : [1e6, 'µs'];
  return `${Number((seconds * factor).toPrecision(3))} ${unit}`;
}

/** @param {[number, number][]} durations */
const countOf = durations => durations.reduce((sum, [, count]) => sum + count, 0);

/** The least duration among the slowest. Kept spans give it exactly, as far as all of them were kept. @param {Spans} spans @param {number} share */
function thresholdOf({durations, kept}, share) {
  let left = Math.max(Math.ceil(countOf(durations) * share - 1e-6), 1);
  const slowest = [...kept].sort((a, b) => b[1] - a[1]).slice(0, left);
  if (slowest.length === left && slowest.every(([, , factor]) => factor === 1)) return slowest[left - 1][1];
  return [...durations].reverse().find(([, count]) => (left -= count) <= 0)?.[0] ?? 0;
}

export class Histogram {
  static HEIGHT = 64;
  static AXIS = 16;
  static BAR = 8;  // In pixels.

  canvas = /** @type {HTMLCanvasElement} */ (element('histogram'));
  /** @type {?[number, number]} In pixels. */
  #drag = null;

  constructor() {
    const {canvas} = this;
    element('spans').hidden = profile.spans.length === 0;
    field('span').append(...profile.spans.map(({name}) => new Option(`In ${fit(name, 40)}`, name)));
    field('span').onchange = () => changeView({span: field('span').value, shortest: '', longest: ''});
    element('slowest').onclick = () => {
      const spans = shownSpans();
      if (spans) this.#choose(String(thresholdOf(spans, 0.01)), '');
    };
    element('every-duration').onclick = () => changeView({shortest: '', longest: ''});
    for (const id of ['shortest', 'longest']) {
      field(id).onchange = () => changeView({span: shownSpans()?.name, [id]: field(id).value && String(Number(field(id).value) / 1000)});
    }
    canvas.onpointerdown = ({offsetX, pointerId}) => {
      this.#drag = [offsetX, offsetX];
      canvas.setPointerCapture(pointerId);
    };
    canvas.onpointermove = ({offsetX}) => {
      if (!this.#drag) return;
      this.#drag[1] = offsetX;
      this.draw();
    };
    canvas.onpointercancel = canvas.onpointerup = ({type}) => {
      const bars = this.#draggedBars;
      this.#drag = null;
      if (bars && type === 'pointerup') this.#choose(...bars.map(x => this.#durationAt(x).toPrecision(4)));
      this.draw();
    };
  }

  /** The logarithms of the axis's two ends. */
  get #range() {
    const durations = shownSpans()?.durations ?? [];
    return [(durations.at(0)?.[0] ?? 0) / 1.3, (durations.at(-1)?.[0] ?? 0) * 1.3].map((seconds, end) => Math.log(Math.max(seconds, end ? 2e-8 : 1e-8)));
  }

  /** The outer edges of the bars that the drag has touched. */
  get #draggedBars() {
    const {BAR} = Histogram;
    return this.#drag && [Math.floor(Math.min(...this.#drag) / BAR) * BAR, (Math.floor(Math.max(...this.#drag) / BAR) + 1) * BAR];
  }

  /** @param {number} x */
  #durationAt(x) {
    const [low, high] = this.#range;
    return Math.exp(low + (high - low) * x / this.canvas.clientWidth);
  }

  /** @param {string[]} ends */
  #choose(...ends) { changeView({span: shownSpans()?.name, shortest: ends[0], longest: ends[1]}); }

  /** @param {Spans} spans */
  #describe({name, durations, kept, isEstimated}) {
    const hasRange = Boolean(view.shortest || view.longest), chosen = kept.filter(([, duration]) => isChosenDuration(duration));
    const isSampled = chosen.some(([, , factor]) => factor !== 1), all = `${isEstimated ? 'about ' : ''}${Math.round(countOf(durations)).toLocaleString('en')} × ${name}`;
    const count = isSampled ? `About ${Math.round(countOf(durations.filter(([duration]) => isChosenDuration(duration)))).toLocaleString('en')}` : chosen.length;
    element('span-figures').textContent = hasRange ? `${count} of ${all}${isSampled ? `. The graph is an estimate, from the ${chosen.length} that were kept` : ''}` : all;
    field('span').value = view.span === name ? name : '';
    for (const id of /** @type {const} */ (['shortest', 'longest'])) field(id).value = view[id] && String(Number((Number(view[id]) * 1000).toPrecision(4)));
    element('every-duration').hidden = !hasRange;
  }

  draw() {
    const spans = shownSpans();
    if (!spans) return;
    this.#describe(spans);
    const {HEIGHT, AXIS, BAR} = Histogram, style = getComputedStyle(document.body), pen = penFor(this.canvas, HEIGHT);
    const width = this.canvas.clientWidth, [low, high] = this.#range, dragged = this.#draggedBars;
    /** @param {number} duration */
    const placeOf = duration => Math.max((Math.log(duration) - low) / (high - low) * width, 0);
    const counts = new Float64Array(Math.ceil(width / BAR)), isChosen = new Uint8Array(counts.length);
    for (const [duration, count] of spans.durations) {
      const x = placeOf(duration);
      counts[Math.floor(x / BAR)] += count;
      isChosen[Math.floor(x / BAR)] |= Number(dragged ? x >= dragged[0] && x < dragged[1] : view.span === spans.name && isChosenDuration(duration));
    }
    // Heights are logarithmic too, so that one slow span shows beside a million quick ones.
    const most = Math.log1p(Math.max(...counts));
    counts.forEach((count, bar) => {
      pen.fillStyle = style.getPropertyValue(isChosen[bar] ? '--accent' : '--soft');
      pen.fillRect(bar * BAR, HEIGHT - AXIS, BAR - 1, -(HEIGHT - AXIS) * Math.log1p(count) / most);
    });
    pen.fillStyle = style.getPropertyValue('--soft');
    for (let power = Math.floor(low / Math.LN10), free = 0; power <= high / Math.LN10; power++) {
      for (const duration of (high - low > 9 ? [1] : [1, 2, 5]).map(digit => digit * 10 ** power)) {
        const x = placeOf(duration);
        if (x <= free || x > width - 50) continue;
        pen.fillRect(x, HEIGHT - AXIS, 1, AXIS - 2);
        pen.fillText(inTimeUnits(duration), x + 4, HEIGHT - AXIS / 2 + 1);
        free = x + 56;
      }
    }
  }
}

// Shows the view, working out again only what a change has made stale.
import {makeFrameKeys, theme} from './colours.js';
import {matchIdsToProfile, setUpControls, showControls} from './controls.js';
import {element, field, fit} from './dom.js';
import {showFunction} from './function_panel.js';
import {FlameGraph} from './graph.js';
import {showLocks} from './locks.js';
import {Matches} from './matches.js';
import {amount, base, moduleOf, nameOf, now, percent, profile, shortName, shown, wholeName} from './profile.js';
import {findFunctions} from './search.js';
import {StackSet} from './selection.js';
import {Histogram} from './spans.js';
import {isNoise, showTable} from './table.js';
import {Timeline} from './timeline.js';
import {TreeNode} from './tree.js';
import {changeView, followView, view} from './view.js';

/** @import {Box} from './graph.js' */
/** @import {Found} from './search.js' */

const graph = new FlameGraph(), timeline = new Timeline(), histogram = new Histogram();

/** @type {TreeNode} */ let root;
/** @type {TreeNode} */ let zoomed;
/** @type {Box} */ let selected;
/** @type {?Matches} */ let matches = null;
/** @type {?Found} */ let found = null;
/** @type {Box | undefined} */ let hovered;
let scope = '', selectedDepth = 0, matchesStepped = 0;

/** @type {Map<string, unknown[]>} */
const lastInputs = new Map();

/** Runs `update` if its inputs have changed. @param {string} part @param {unknown[]} inputs @param {() => void} update */
function refresh(part, inputs, update) {
  if (lastInputs.get(part)?.every((input, index) => input === inputs[index])) return;
  lastInputs.set(part, inputs);
  update();
}

/** @param {Box} box */
function describe({node, skip}) {
  const nodes = skip === undefined ? [node] : node.children.slice(skip);
  const [weight, other] = node.weights.map((_, index) => nodes.reduce((sum, {weights}) => sum + weights[index], 0));
  const what = skip === undefined ? shortName(node.name) + (moduleOf(node.name) && ` in ${moduleOf(node.name)}`) : `${nodes.length} narrow frames: click to open`;
  const compared = base ? `, ${view.before ? 'now' : 'was'} ${amount(other)}` : '';
  element('details').textContent = `${percent(weight, root.weight)} (${amount(weight)}${compared}) ${what}`;
  graph.canvas.title = skip === undefined ? wholeName(node.name) : '';
}

function drawGraph() {
  graph.draw(matches, selected);
  describe(selected);
  element('legend').replaceChildren(...makeFrameKeys());
}

function layOutGraph() {
  graph.layOut(zoomed, view.skip && zoomed.path === view.zoom ? Math.max(Number(view.skip) || 0, 0) : null);
  selected = graph.rows[selectedDepth = zoomed.depth][0];
  graph.reveal(zoomed.depth, 8);
  hovered = undefined;
  element('scope').textContent = scope + (graph.enlargement > 1.05 ? ` The narrow frames are drawn ${graph.enlargement.toFixed(1)} times as wide as their callers.` : '');
}

function describeScope() {
  const samples = shown(), wholeWeight = samples.weightOfContext.reduce((sum, weight) => sum + weight, 0), notes = [];
  if (base) {
    const [after, before] = view.before ? [...root.weights].reverse() : root.weights;
    notes.push(`In all: ${amount(after)} now, and ${amount(before)} before${before ? `: ${after > before ? '+' : ''}${percent(after - before, before)}` : ''}` +
      `${isNoise(after, before) ? ', within sampling noise' : ''}.`);
  }
  if (!view.before && Math.abs(root.weight - wholeWeight) > 1e-9 * wholeWeight)
    notes.push(`Selected: ${amount(root.weight)}, ${percent(root.weight, wholeWeight)} of the profile. The shares below are of that.`);
  if (view.from || view.to) {
    const untimed = samples.weightOf.reduce((sum, weight, entry) => samples.timeOf[entry] < 0 ? sum + weight : sum, 0);
    if (samples !== now) notes.push(`${samples.name} is shown for all the time. \`tickwalk report --value\` takes a stretch.`);
    else if (untimed > 0) notes.push(`${amount(untimed)} has no time, so it is in no stretch.`);
  }
  return notes.join(' ');
}

/** The share is of the search while there is one, and else of the inspected function. @param {string} search */
function describeMatches(search) {
  if (search && !matches) return found && 'problem' in found ? found.problem : 'Searching…';
  if (!matches) return '';
  const share = percent(matches.weightIn(zoomed), root.weight), what = search ? 'matched' : `in ${fit(view.name, 30)}`;
  return zoomed.parent ? `${share} ${what}, of this zoom's ${percent(zoomed.weight, root.weight)}` : `${share} ${what}`;
}

function showView() {
  matchIdsToProfile();
  showControls();
  refresh('tree', [view.value, view.process, view.thread, view.label, view.state, view.from, view.to, view.invert, view.before, view.plumbing,
    view.span, view.shortest, view.longest], () => {
    const sets = (base ? [now, base] : [shown()]).map(samples => new StackSet(samples));
    root = new TreeNode(view.before ? sets.reverse() : sets, view.invert !== '');
    scope = describeScope();
  });
  zoomed = root.follow(view.zoom ? view.zoom.split('\n').map(nameOf) : []);
  const chosen = nameOf(view.name), search = view.search.trim();
  refresh('search', [search], () => {
    let isLate = false;
    found = null;
    findFunctions(search, result => {
      found = result;
      if (isLate) showView();
    });
    isLate = true;
  });
  const matchChosen = () => new Matches(root, Uint8Array.from(profile.functions, ([, name]) => Number(name === chosen)));
  refresh('matches', [root, found, search ? -1 : chosen], () => {
    matches = search ? found && 'isMatch' in found ? new Matches(root, found.isMatch) : null : chosen >= 0 ? matchChosen() : null;
    matchesStepped = 0;
  });
  element('matched').textContent = describeMatches(search);
  element('next').hidden = !matches;
  refresh('table', [zoomed, view.sort, found], () => showTable(zoomed, root.weight, search && matches ? matches.isMatchName : null));
  refresh('locks', [zoomed], () => showLocks(zoomed));
  refresh('function', [root, chosen], () =>
    showFunction(root.sets[0], chosen, chosen < 0 ? 0 : (!search && matches || matchChosen()).weightIn(root), root.weight));
  refresh('tracks', [view.label, view.state, view.left, view.right, matches], () => timeline.measureAgain(shown() === now && matches ? matches.hasMatch : null));
  refresh('timeline', [root], () => timeline.draw());
  refresh('histogram', [view.span, view.shortest, view.longest], () => histogram.draw());
  refresh('graph', [zoomed, view.skip], layOutGraph);
  drawGraph();
}

/** @param {Box | undefined} box */
function zoomTo(box) {
  if (box) changeView({zoom: box.node.path, skip: String(box.skip ?? '')});
}

function stepToNextMatch() {
  const places = matches?.listPlaces() ?? [];
  if (places.length === 0) return;
  const index = matchesStepped++ % places.length;
  changeView({zoom: places[index](), skip: ''});
  element('matched').textContent += `: place ${index + 1} of ${places.length}`;
}

/** @param {number} depth @param {(row: Box[]) => Box | undefined} choose */
function select(depth, choose) {
  const box = choose(graph.rows[depth] ?? []);
  if (!box) return;
  selected = box;
  hovered = undefined;
  graph.reveal(selectedDepth = depth);
  drawGraph();
}

/** The frame that a box lies under. @param {Box} box */
const callerOf = box => box.skip === undefined ? box.node.parent : box.node;

/** @type {Record<string, () => void>} */
const KEYS = {
  ArrowUp: () => select(selectedDepth - 1, row => row.find(box => box.node === callerOf(selected))),
  ArrowDown: () => select(selectedDepth + 1, row => row.find(box => selected.skip === undefined && callerOf(box) === selected.node)),
  ArrowLeft: () => select(selectedDepth, row => row[row.indexOf(selected) - 1]),
  ArrowRight: () => select(selectedDepth, row => row[row.indexOf(selected) + 1]),
  Enter: () => zoomTo(selected),
  Escape: () => changeView(view.zoom || view.skip ? {zoom: '', skip: ''} : {name: '', search: ''}),
  '/': () => field('search').focus(),
  i: () => element('invert').click(),
  n: stepToNextMatch,
  f: () => {
    const {node} = hovered ?? selected;
    changeView({name: node.parent ? shortName(node.name) : ''});
  },
};

document.onkeydown = event => {
  const {key, target} = event;
  if (target === element('search') && key === 'Enter') return stepToNextMatch();
  if (target === element('search') && key === 'Escape') {
    changeView({search: '', name: ''});
    return graph.canvas.focus({preventScroll: true});
  }
  const isTyping = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
  const isOnControl = target !== document.body && target !== graph.canvas;
  if (!KEYS[key] || isTyping || (isOnControl && key === 'Enter') || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[key]();
};
graph.canvas.addEventListener('mousemove', event => describe((hovered = graph.boxAt(event)) ?? selected));
graph.canvas.addEventListener('mouseleave', () => {
  hovered = undefined;
  describe(selected);
});
graph.canvas.addEventListener('click', event => zoomTo(graph.boxAt(event)));
graph.scroller.onscroll = drawGraph;
element('next').onclick = stepToNextMatch;
element('inspect').onclick = KEYS.f;
element('theme').onclick = () => {
  theme.toggle('dark');
  histogram.draw();
  timeline.draw();
  drawGraph();
};

document.title = `${profile.title || 'Profile'} – tickwalk`;
theme.toggle('dark', matchMedia('(prefers-color-scheme: dark)').matches);
element('program').textContent = profile.title || 'tickwalk';
element('headline').textContent = `Whole profile: ${profile.summary[0]}`;
element('notes').textContent = profile.summary.slice(1).join('\n');
element('summary').toggleAttribute('open', profile.summary.length > 2 && innerWidth > 700);
element('timeline').hidden = timeline.tracks.length + profile.live.length === 0 || base !== undefined;
document.body.classList.toggle('comparison', base !== undefined);
setUpControls();
followView(showView);
new ResizeObserver(() => {
  refresh('width', [graph.canvas.clientWidth], () => {
    layOutGraph();
    timeline.measureAgain();
    histogram.draw();
  });
  drawGraph();
}).observe(graph.scroller);

// @ts-check
// The page's state and controls. Names reach the page only as text.
'use strict';

/** @param {string} id @returns {any} */
const element = id => document.getElementById(id);

/** @type {{names: [string, string, number][], threads: string[], stacks: StackData, base: ?StackData, summary: string[], hasTime: boolean}} */
const profile = JSON.parse(element('profile').textContent);
const graph = new FlameGraph(element('graph'));
const theme = document.documentElement.classList;
const ORIGINS = [{name: 'native', hue: 28}, {name: 'generated', hue: 135}, {name: 'interpreted', hue: 205}];

/** @type {TreeNode} */ let root;
/** @type {TreeNode} */ let zoomed;
/** @type {TreeNode} */ let selected;
/** @type {?boolean[]} */ let matches = null;
let inverted = false;

/** @param {number} weight */
const percent = weight => `${(root.weight ? 100 * weight / root.weight : 0).toFixed(1)}%`;
/** @param {number} weight */
const amount = weight => profile.hasTime ? `${weight.toFixed(3)} s` : weight.toLocaleString('en');
/** @param {TreeNode} node */
const label = node => node.name < 0 ? 'all' : profile.names[node.name][0];
/** @param {number} hue @param {number} saturation @param {number} shade From 0, pale, to 1. */
const tint = (hue, saturation, shade) =>
  theme.contains('dark') ? `hsl(${hue} ${saturation * 0.65}% ${26 + 12 * shade}%)` : `hsl(${hue} ${saturation}% ${82 - 14 * shade}%)`;

/** @param {TreeNode} node */
function colour(node) {
  if (matches) return matches[node.name] ? tint(275, 90, 1) : tint(0, 0, -0.3);
  if (profile.base) {
    const change = (node.weight - node.weights[1]) / (Math.max(...node.weights) || 1);
    return tint(change > 0 ? 4 : 215, Math.min(95, 220 * Math.abs(change)), Math.abs(change));
  }
  if (node.name < 0 || label(node).startsWith('[')) return tint(0, 0, 0.2);
  // One module keeps one hue, and each function its own shade.
  const [name, module, origin] = profile.names[node.name];
  const spread = (/** @type {string} */ text) => [...text.slice(-40)].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 997, 7) / 997;
  return tint(ORIGINS[origin].hue + 40 * spread(module) - 20, 85, spread(name));
}

/** @param {TreeNode} node */
function describe(node) {
  const module = node.name >= 0 && profile.names[node.name][1] ? ` in ${profile.names[node.name][1]}` : '';
  const before = profile.base ? `, was ${amount(node.weights[1])}` : '';
  element('details').textContent = `${percent(node.weight)} (${amount(node.weight)}${before}) ${label(node)}${module}`;
}

function draw() {
  graph.draw(label, colour, getComputedStyle(document.body).color, selected);
  describe(selected);
  const keys = profile.base ? [{name: 'more than before', hue: 4}, {name: 'less', hue: 215}] : ORIGINS;
  element('legend').replaceChildren(...keys.map(({name, hue}) => {
    const key = Object.assign(document.createElement('span'), {textContent: name});
    key.style.borderColor = tint(hue, 85, 0.7);
    return key;
  }));
}

/** @param {TreeNode} node */
function zoom(node) {
  zoomed = selected = node;
  graph.layOut(node);
  draw();
}

function search() {
  const text = element('search').value.toLowerCase();
  matches = text ? profile.names.map(([name]) => name.toLowerCase().includes(text)) : null;
  element('matched').textContent = matches ? `${percent(root.sets[0].weightWith(matches))} matched` : '';
  draw();
}

function listTopFunctions() {
  const {self, total} = root.sets[0].byFunction(profile.names.length);
  const top = [...self.keys()].filter(name => self[name] > 0).sort((a, b) => self[b] - self[a]).slice(0, 100);
  element('top').replaceChildren();
  for (const name of top) {
    const row = element('top').insertRow();
    for (const text of [percent(self[name]), percent(total[name]), profile.names[name][0]]) row.insertCell().textContent = text;
    row.title = profile.names[name][0];
    row.tabIndex = 0;
    row.onclick = () => { element('search').value = row.title; search(); };
    row.onkeydown = (/** @type {KeyboardEvent} */ event) => { if (event.key === 'Enter') row.click(); };
  }
}

function rebuild() {
  const thread = Number(element('thread').value);
  const sets = [new StackSet(profile.stacks, thread, inverted)];
  if (profile.base) sets.push(new StackSet(profile.base, thread, inverted));
  zoom(root = new TreeNode(sets, null, -1));
  listTopFunctions();
  if (matches) search();
}

/** @param {TreeNode | null | undefined} node */
function select(node) {
  if (!node || !graph.rowOf(node).includes(node)) return;
  selected = node;
  draw();
  const top = (node.depth - graph.firstDepth) * FlameGraph.ROW, view = element('scroller');
  view.scrollTop = Math.max(Math.min(view.scrollTop, top), top + FlameGraph.ROW - view.clientHeight);
}

/** @param {number} step */
const beside = step => graph.rowOf(selected)[graph.rowOf(selected).indexOf(selected) + step];

/** @type {Record<string, () => void>} */
const KEYS = {
  ArrowUp: () => select(selected.parent),
  ArrowDown: () => select(selected.children[0]),
  ArrowLeft: () => select(beside(-1)),
  ArrowRight: () => select(beside(1)),
  Enter: () => zoom(selected),
  Escape: () => zoom(root),
  '/': () => element('search').focus(),
  i: () => element('invert').click(),
};

document.onkeydown = event => {
  if (event.target === element('search') && (event.key === 'Escape' || event.key === 'Enter')) return graph.canvas.focus();
  const isOnControl = event.target !== document.body && event.target !== graph.canvas;
  const isTyping = event.target === element('search') || event.target === element('thread');
  if (!KEYS[event.key] || isTyping || (isOnControl && event.key === 'Enter') || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[event.key]();
};
graph.canvas.onmousemove = event => describe(graph.nodeAt(event.offsetX, event.offsetY) ?? selected);
graph.canvas.onmouseleave = () => describe(selected);
graph.canvas.onclick = event => zoom(graph.nodeAt(event.offsetX, event.offsetY) ?? zoomed);
window.onresize = () => zoom(zoomed);
element('search').oninput = search;
element('thread').onchange = rebuild;
element('reset').onclick = KEYS.Escape;
element('theme').onclick = () => { theme.toggle('dark'); draw(); };
element('invert').onclick = () => {
  element('invert').setAttribute('aria-pressed', inverted = !inverted);
  rebuild();
};

theme.toggle('dark', matchMedia('(prefers-color-scheme: dark)').matches);
element('summary').textContent = profile.summary.join('\n');
profile.threads.forEach((title, index) => element('thread').add(new Option(title, String(index))));
// Two runs have different threads.
element('thread').hidden = profile.threads.length < 2 || profile.base !== null;
rebuild();

// The fields and buttons. They change the view, and always show it.
import {element, field, fit} from './dom.js';
import {base, now, percent, shown, values} from './profile.js';
import {changeView, OPENING_VIEW, view} from './view.js';

/** @import {Context} from './profile.js' */

const FILTERS = /** @type {const} */ (['process', 'thread', 'label', 'state']);

/** The choices that the other filters leave, the heaviest first. @param {typeof FILTERS[number]} filter */
function fillFilter(filter) {
  /** @type {Map<string, number>} */
  const choices = new Map(view[filter] ? [[view[filter], 0]] : []);
  let whole = 0;
  for (const {contexts, weightOfContext} of base ? [now, base] : [shown()]) {
    contexts.forEach((context, index) => {
      const others = FILTERS.filter(other => other !== filter && view[other] && (other !== 'thread' || filter !== 'process'));
      if (!weightOfContext[index] || !others.every(other => valuesOf(context, other).includes(view[other]))) return;
      whole += weightOfContext[index];
      for (const value of valuesOf(context, filter)) choices.set(value, (choices.get(value) ?? 0) + weightOfContext[index]);
    });
  }
  const select = field(filter);
  select.replaceChildren(/** @type {Element} */ (select.firstElementChild), ...[...choices].sort((a, b) => b[1] - a[1]).map(([value, weight]) =>
    new Option(`${fit(value, 100)}${base ? '' : `: ${percent(weight, whole)}`}`, value)));
  // Two runs have different processes and threads.
  select.hidden = (!view[filter] && choices.size < (filter === 'label' ? 1 : 2)) || (base !== undefined && (filter === 'process' || filter === 'thread'));
}

/** @param {Context} context @param {typeof FILTERS[number]} filter */
const valuesOf = (context, filter) => filter === 'label' ? context.labels : context[filter] ? [context[filter]] : [];

/** A link from another recording has other ids. It then gets the first process or thread of that name, or all. */
export function matchIdsToProfile() {
  for (const key of /** @type {const} */ (['process', 'thread'])) {
    if (!view[key] || now.contexts.some(context => context[key] === view[key])) continue;
    const start = view[key].replace(/\d+\)$/, '');
    view[key] = now.contexts.find(context => context[key].startsWith(start))?.[key] ?? '';
  }
}

let filtersFilledFor = '';

export function setUpControls() {
  for (const filter of FILTERS) field(filter).onchange = () => changeView({...filter === 'process' && {thread: ''}, [filter]: field(filter).value});
  field('value').append(...values.map(({name}) => new Option(name, name)));
  field('value').hidden = values.length < 2;
  field('value').onchange = () => changeView({value: field('value').value, zoom: '', skip: ''});
  for (const id of ['from', 'to']) field(id).onchange = () => changeView({[id]: field(id).value});
  // Each letter replaces the last, so that Back undoes the whole search.
  field('search').oninput = () => changeView({search: field('search').value}, view.search !== '');
  element('before').hidden = !base;
  element('invert').onclick = () => changeView({invert: view.invert ? '' : '1', zoom: '', skip: ''});
  element('plumbing').hidden = values.every(({whole, folded}) => whole === folded);
  element('plumbing').onclick = () => changeView({plumbing: view.plumbing ? '' : '1', zoom: '', skip: ''});
  element('clear').onclick = () => changeView({from: '', to: ''});
  element('before').onclick = () => changeView({before: view.before ? '' : '1', skip: ''});
  element('reset').onclick = () => changeView(OPENING_VIEW);
  element('close').onclick = () => changeView({name: ''});
  element('enlarge').onclick = () => changeView(view.left === view.from && view.right === view.to ? {left: '', right: ''} : {left: view.from, right: view.to});
  // After a click, the keys go on working in the graph. `detail` is 0 where a key pressed the button.
  element('bar').addEventListener('click', ({target, detail}) => {
    if (target instanceof HTMLButtonElement && detail !== 0) element('graph').focus({preventScroll: true});
  });
}

export function showControls() {
  field('value').value = shown().name;
  const filters = [view.value, ...FILTERS.map(filter => view[filter])].join('\n');
  if (filters !== filtersFilledFor) FILTERS.forEach(fillFilter);
  filtersFilledFor = filters;
  element('clear').hidden = !(view.from || view.to);
  for (const id of [...FILTERS, .../** @type {const} */ (['search', 'from', 'to'])]) {
    if (field(id).value !== view[id]) field(id).value = view[id];
  }
  for (const id of /** @type {const} */ (['invert', 'before', 'plumbing'])) element(id).setAttribute('aria-pressed', String(view[id] !== ''));
  const showsStretch = view.left === view.from && view.right === view.to;
  element('enlarge').textContent = showsStretch || !(view.from || view.to) ? 'Show all time' : 'Enlarge';
  element('enlarge').hidden = !(view.from || view.to || view.left || view.right);
}

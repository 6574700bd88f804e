// The fields and buttons. They change the view, and always show it.
import {element, field} from './dom.js';
import {base, now, shown, values} from './profile.js';
import {changeView, OPENING_VIEW, view} from './view.js';

const FILTERS = /** @type {const} */ (['process', 'thread', 'label', 'state']);

/** @param {typeof FILTERS[number]} filter */
function fillFilter(filter) {
  const contexts = [...now.contexts, ...base?.contexts ?? []];
  const choices = new Set(contexts.flatMap(context => filter === 'label' ? context.labels : context[filter] || []));
  const select = field(filter);
  for (const value of [...choices].sort()) select.append(new Option(value.length > 100 ? `${value.slice(0, 50)}…${value.slice(-49)}` : value, value));
  // Two runs have different processes and threads.
  select.hidden = choices.size < (filter === 'label' ? 1 : 2) || (base !== undefined && (filter === 'process' || filter === 'thread'));
  select.onchange = () => changeView({[filter]: select.value});
}

export function setUpControls() {
  FILTERS.forEach(fillFilter);
  field('value').append(...values.map(({name}) => new Option(name, name)));
  field('value').hidden = values.length < 2;
  field('value').onchange = () => changeView({value: field('value').value, zoom: '', skip: ''});
  for (const id of ['from', 'to']) field(id).onchange = () => changeView({[id]: field(id).value});
  // Each letter replaces the last, so that Back undoes the whole search.
  field('search').oninput = () => changeView({search: field('search').value, name: ''}, view.search !== '');
  element('before').hidden = !base;
  element('invert').onclick = () => changeView({invert: view.invert ? '' : '1', zoom: '', skip: ''});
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
  for (const id of [...FILTERS, .../** @type {const} */ (['search', 'from', 'to'])]) {
    if (field(id).value !== view[id]) field(id).value = view[id];
  }
  for (const id of /** @type {const} */ (['invert', 'before'])) element(id).setAttribute('aria-pressed', String(view[id] !== ''));
  const showsStretch = view.left === view.from && view.right === view.to;
  element('enlarge').textContent = showsStretch || !(view.from || view.to) ? 'Show all time' : 'Enlarge';
  element('enlarge').hidden = !(view.from || view.to || view.left || view.right);
}

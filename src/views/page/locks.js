// The locks in the stacks through the zoomed frame. A click leads from a wait to the code that held its lock, and back.
import {element, makeRow, refill} from './dom.js';
import {figure, profile, shortName, shown, values} from './profile.js';
import {forEachChosenEntry} from './selection.js';
import {changeView, OPENING_VIEW, view} from './view.js';

/** @import {TreeNode} from './tree.js' */

const MAX_LOCK_ROWS = 20;

/** @param {TreeNode} zoomed */
function weighLocks(zoomed) {
  const samples = shown(), isWall = samples.name === 'wall', isInZoom = new Set(zoomed.stacks[0]);
  const locks = samples.contexts.map(({state, labels}) => (!isWall || state === 'waiting') && labels.find(label => label.startsWith('lock=')));
  const isUnheld = samples.contexts.map(({labels}) => labels.some(label => label.startsWith('holder=')));
  /** @type {Map<string, {lock: string, code: string, weight: number, held: number}>} */
  const rows = new Map();
  forEachChosenEntry(samples, (entry, weight) => {
    const stack = samples.stackOf[entry], context = samples.contextOf[entry], lock = locks[context];
    if (!lock || weight === 0 || !isInZoom.has(stack)) return;
    const code = shortName(samples.ownNames[stack]), key = `${samples.ownNames[stack]} ${lock}`;
    const row = rows.get(key) ?? {lock, code, weight: 0, held: 0};
    rows.set(key, row);
    row.weight += weight;
    if (!isUnheld[context]) row.held += weight;
  });
  return [...rows.values()].sort((a, b) => b.held - a.held || b.weight - a.weight).slice(0, MAX_LOCK_ROWS);
}

/** @param {TreeNode} zoomed */
export function showLocks(zoomed) {
  const {name} = shown(), isWall = name === 'wall', other = isWall ? 'blocking' : 'wall';
  const rows = /wall|blocking/.test(name) && !profile.base ? weighLocks(zoomed) : [];
  const canFollow = values.some(value => value.name === other);
  element('locks').hidden = rows.length === 0;
  element('locks-title').textContent = isWall ? 'Waits: click to see who held the lock' : 'Holders: click to see who waited';
  refill('lock-rows', rows.map(({lock, code, weight, held}) => {
    const text = `${code} ${isWall ? 'waits for' : 'holds'} ${lock.slice('lock='.length)}${held ? '' : ', holder unknown'}`;
    const follow = () => changeView({...OPENING_VIEW, plumbing: view.plumbing, from: view.from, to: view.to,
      span: view.span, shortest: view.shortest, longest: view.longest, value: other, label: lock});
    return makeRow([figure(weight), text], text, held && canFollow ? follow : undefined);
  }));
}

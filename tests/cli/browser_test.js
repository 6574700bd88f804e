// Drives the flame graph page and the real speedscope, on the files that
// check.sh has put in the current folder. The argument is real.*'s total in ms.
'use strict';
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const {launch} = require('./browser');

async function testFlameGraph(browser) {
  const page = await browser.newPage();
  const errors = [];
  page.on('pageerror', error => errors.push(error));
  page.on('request', request => assert.ok(request.url().endsWith('.html'), request.url()));
  await page.goto(`file://${path.resolve('small.html')}`);
  const box = await page.locator('#graph').boundingBox();
  const at = async (across, row) => {
    await page.mouse.move(box.x + across * box.width, box.y + 20 * row + 10);
    return page.textContent('#details');
  };
  assert.match(await at(0.1, 2), /^60.0% \(60\) parse/);
  assert.match(await at(0.9, 2), /^40.0% \(40\) emit/);
  await page.mouse.click(box.x + 0.9 * box.width, box.y + 50);
  assert.match(await at(0.1, 2), /emit/, 'a click zooms');
  await page.keyboard.press('Escape');
  assert.match(await at(0.1, 2), /parse/);

  for (const key of ['ArrowDown', 'ArrowDown', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
  assert.match(await at(0.11, 2), /emit/, 'the keyboard zooms');
  await page.keyboard.press('i');
  assert.match(await at(0.1, 1), /^70.0% \(70\) lex/);
  await page.keyboard.press('/');
  await page.keyboard.type('LEX');
  assert.equal(await page.textContent('#matched'), '70.0% matched');
  assert.match(await page.textContent('#top'), /^70.0%70.0%lex.*<\/script><script>hit=1/);
  assert.equal(await page.evaluate('typeof hit'), 'undefined');

  await page.goto(`file://${path.resolve('diff.html')}`);
  assert.match(await at(0.12, 2), /\(60, was 20\) parse/);
  assert.deepEqual(errors, []);
}

// Has speedscope import the file and export what it understood, in ms.
async function totalInSpeedscope(browser, file) {
  const page = await browser.newPage();
  await page.goto(`file://${path.dirname(require.resolve('speedscope/package.json'))}/dist/release/index.html`);
  await page.setInputFiles('input[type=file]', file);
  await page.waitForFunction('document.title !== "speedscope"');
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Export').click()]);
  const exported = JSON.parse(fs.readFileSync(await download.path(), 'utf8'));
  assert.ok(exported.shared.frames.some(frame => frame.name === 'sqlite3VdbeExec'));
  const perMs = {nanoseconds: 1e6, microseconds: 1e3};
  return exported.profiles.reduce((sum, profile) => sum + (profile.endValue - profile.startValue) / perMs[profile.unit], 0);
}

(async () => {
  const browser = await launch();
  try {
    await testFlameGraph(browser);
    for (const file of ['real.speedscope.json', 'real.cpuprofile']) {
      // The folded total is in whole milliseconds, and Chrome's format in whole microseconds.
      const difference = await totalInSpeedscope(browser, file) - Number(process.argv[2]);
      assert.ok(Math.abs(difference) < 2, `${file} is off by ${difference} ms`);
    }
  } finally {
    await browser.close();
  }
})();

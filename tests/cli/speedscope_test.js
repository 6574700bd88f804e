// Drives the real speedscope, on the files that check.sh has put in the current
// folder. The argument is real.*'s total in ms.
'use strict';
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const {launch} = require('./browser');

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
    for (const file of ['real.speedscope.json', 'real.cpuprofile']) {
      // The folded total is in whole milliseconds, and Chrome's format in whole microseconds.
      const difference = await totalInSpeedscope(browser, file) - Number(process.argv[2]);
      assert.ok(Math.abs(difference) < 2, `${file} is off by ${difference} ms`);
    }
  } finally {
    await browser.close();
  }
})();

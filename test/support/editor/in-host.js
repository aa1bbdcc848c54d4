import { writeFile } from 'node:fs/promises';
import { Mocha } from 'mocha';

/** Runs, inside the extension host, the tests that `load` declares, and writes their results to `report`. */
export async function runMocha(load, report) {
  const mocha = new Mocha({ timeout: 120_000, reporter: class Silent {} });
  mocha.suite.emit('pre-require', globalThis, 'host suite', mocha);
  await load();

  const results = [];
  await new Promise((resolve) => {
    mocha
      .run(resolve)
      .on('pass', (test) => results.push({ title: test.fullTitle() }))
      .on('fail', (test, error) =>
        results.push({ title: test.fullTitle(), error: error.stack ?? String(error) }),
      );
  });
  await writeFile(report, JSON.stringify(results));
}

import assert from 'node:assert/strict';
import { digestFile } from '../../src/digest/digest.ts';
import { CORPORA, digestCase, loadCases, score } from './corpus.js';

/** Its totals have no line for failed tests. */
const UNDERCOUNTED = new Set(['uvu-cart']);

for (const corpus of CORPORA) {
  describe(`real logs: ${corpus}`, () => {
    it('V7, V8, V10: keeps the facts, tells the kind, and knows a failure again', async () => {
      const total = await score(corpus, digestFile);
      const report = JSON.stringify(total, null, 2);
      assert.ok(total.factRecall >= 0.98 && total.meanBytes <= 2000 && total.kindAccuracy >= 0.95, report);
      assert.ok(total.signatureStable >= 0.97 && total.signatureDistinct >= 0.97, report);
      assert.equal(total.overBudget + total.falseStops + total.missedStops, 0, report);
    });

    it('V5: counts tests, and names each the same whether it fails or passes', async () => {
      for (const labels of loadCases(corpus)) {
        const { a, b, pass } = await digestCase(labels, digestFile);
        if (labels.tests && !UNDERCOUNTED.has(labels.name))
          assert.deepEqual(a.tests, labels.tests, labels.name);
        assert.deepEqual(b.testNames.failed.toSorted(), a.testNames.failed.toSorted(), labels.name);
        assert.deepEqual(b.failureIds.toSorted(), a.failureIds.toSorted(), labels.name);
        if (!pass) continue;
        assert.deepEqual([pass.failures, pass.testNames.failed, pass.signature], [[], [], ''], labels.name);
        if (a.tests) assert.ok(pass.tests.passed >= a.tests.passed + a.tests.failed, labels.name);
        if (!pass.allTestsNamed) continue;
        const gone = [...a.testNames.passed, ...a.testNames.failed].filter(
          (name) => !pass.testNames.passed.includes(name),
        );
        assert.deepEqual(gone, [], labels.name);
      }
    });
  });
}

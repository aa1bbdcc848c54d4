import assert from 'node:assert/strict';
import { assertRecovers, crashProject, killedAtEvent } from '../support/crash.js';

describe('a kill at every journal event', function () {
  this.timeout(600_000);

  it('leaves a run that resumes, whether or not the event was written', async () => {
    const killEach = async (moment) => {
      for (let number = 1; ; number++) {
        const project = crashProject();
        if (!(await killedAtEvent(project.root, ['run'], number, moment))) return number - 1;
        await assertRecovers(project).catch((error) => {
          throw new Error(`Killed ${moment} event ${number}`, { cause: error });
        });
      }
    };
    const [before, after] = await Promise.all(['before', 'after'].map(killEach));
    assert.ok(before === after && before > 25, `${before} and ${after} events`);
  });
});

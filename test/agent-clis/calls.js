import { describeRealCalls } from '../agents/real-calls.js';
import { CLIS } from '../support/agent-clis.js';

for (const name of Object.keys(CLIS)) describeRealCalls(name);

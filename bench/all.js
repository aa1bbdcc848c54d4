// npm run bench [-- NAME...]: runs each benchmark in a process of its own, and prints its table.
import { execaNode } from 'execa';

const ALL = [
  'checkpoints',
  'loop',
  'scaling',
  'digest',
  'verify',
  'tasks',
  'process',
  'editor',
  'editor-review',
];
const chosen = process.argv.slice(2);

for (const name of chosen.length > 0 ? chosen : ALL) {
  console.log(`\n## ${name}\n`);
  await execaNode(new URL(`${name}.js`, import.meta.url), {
    nodeOptions: ['--import', 'tsx'],
    stdio: 'inherit',
  });
}

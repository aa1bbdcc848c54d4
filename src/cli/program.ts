import { Argument, Command, Option } from 'commander';
import { description, version } from '../../package.json';
import { deleteById, finishWorktree, note, pause, revert, stop } from './change.ts';
import { diff, digest, doctor, listRuns, log, status } from './inspect.ts';
import { agentNames, amount, count, filled, repeated, seconds, wholeNumber } from './options.ts';
import { resume, start } from './run.ts';

export const program = new Command('ralph-loop').description(description).version(version).exitOverride();

withRunningOptions(
  program
    .command('run')
    .description('run the agent on this folder until the checks pass')
    .argument('[goal]', 'what to achieve; without one, make the checks pass')
    .option('--goal-file <file>', 'read the goal from a file', filled)
    .option('--tasks <file>', 'work through a task list', filled)
    .option('--verify <command>', 'a check that must pass; repeat for more', repeated)
    .option('--verify-timeout <seconds>', 'how long each check may take', seconds)
    .addOption(
      new Option('--agent <name>', 'claude, codex, gemini, opencode or copilot; repeat for fallbacks')
        .argParser(agentNames)
        .conflicts(['agentCommand', 'agentAcp']),
    )
    .addOption(
      new Option('--agent-command <command>', 'any command that takes the prompt on stdin')
        .argParser(filled)
        .conflicts('agentAcp'),
    )
    .option('--agent-acp <command>', 'a command that speaks the Agent Client Protocol', filled)
    .option('--agent-arg <argument>', 'an extra argument for the agent; repeat for more', repeated)
    .option('--model <model>', "the agent's model", filled)
    .option('--accept-changes', 'need no sign-off for explained changes to tests that passed before')
    .option('--known-failures', 'what fails already is not the job: adding no failure is enough')
    .option('--worktree', 'work in a git worktree, and leave this folder alone'),
).action(start);

withRunningOptions(onRun('resume', 'go on with a run that was stopped, or end its wait for a usage limit'))
  .option('--accept-changes', 'accept all that waits for sign-off')
  .addOption(
    new Option('--reject-changes', 'restore the files that wait for sign-off, and tell the agent').conflicts(
      'acceptChanges',
    ),
  )
  .action(resume);

onRun('status', 'show how a run stands').option('--json', 'print one JSON object').action(status);
onRun('stop', 'stop a live run').action(stop);
onRun('pause', 'pause a live run after its current attempt').action(pause);
onRun('note', "add a note to the agent's next prompt").argument('<text>').action(note);

onRun('diff', "show an attempt's changes, or the whole run's")
  .argument('[attempt]', 'its number', wholeNumber)
  .action(diff);

onRun('log', "show an attempt's verdicts and compacted logs")
  .argument('[attempt]', 'its number; 0 is the baseline; the default is the latest', wholeNumber)
  .addOption(new Option('--full', 'the full logs of the checks').conflicts(['prompt', 'agent']))
  .addOption(new Option('--prompt', 'the prompt that it was sent').conflicts('agent'))
  .option('--agent', 'what the agent said and did')
  .action(log);

onRun('revert', "bring the run's files back to how an attempt left them")
  .argument('[attempt]', 'its number; 0 is before the run', wholeNumber)
  .argument('[files...]', 'only these files')
  .option('--undo', "take back the latest revert, your own or Ralph's")
  .option('-y, --yes', 'also overwrite your own later edits; --undo brings them back')
  .addOption(new Option('--keep-mine', "take out only the run's lines, and keep your own").conflicts('yes'))
  .action(revert);

onRun('worktree', "finish with a run's worktree")
  .addArgument(new Argument('<action>').choices(['apply', 'keep', 'discard']))
  .option('--markers', 'apply in spite of conflicts, and mark them in the files')
  .action(finishWorktree);

program.command('runs').description('list the runs of this folder').action(listRuns);
program
  .command('delete')
  .description("delete a run's journal, logs and checkpoints")
  .argument('<id>')
  .action(deleteById);
program
  .command('doctor')
  .description('show what Ralph finds here, where, and at which version')
  .action(doctor);

program
  .command('digest')
  .description('compact a log, and print its failures, kind and signature as JSON')
  .argument('<logfile>')
  .option('--command <command>', 'the command that wrote it', '')
  .option('--exit-code <n>', 'how it ended', wholeNumber, 1)
  .option('--root <folder>', "the project's folder; the default is this one")
  .action(digest);

function onRun(name: string, purpose: string): Command {
  return program.command(name).description(purpose).option('--run <id>', 'another run than the latest');
}

function withRunningOptions(command: Command): Command {
  return command
    .option('--max-attempts <n>', 'attempts in all', count)
    .option('--max-minutes <n>', 'working time in all', amount)
    .option('--max-cost <usd>', 'cost in all', amount)
    .option('--max-tokens <n>', 'tokens in all, for agents that report no cost', count)
    .option('--agent-timeout <seconds>', 'how long one agent call may take', seconds)
    .option('--allow <rule>', 'something more that the agent may do; repeat for more', repeated)
    .option('--bypass-permissions', 'let the agent do anything')
    .option('--json', 'print one JSON object at the end');
}
